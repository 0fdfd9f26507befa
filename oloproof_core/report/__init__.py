"""The typed results, built from the gate's facts."""
