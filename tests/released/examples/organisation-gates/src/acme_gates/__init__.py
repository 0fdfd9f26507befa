"""An imaginary organisation's own release gates for Oloproof."""
