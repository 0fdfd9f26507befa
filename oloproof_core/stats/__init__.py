"""Intervals and sample sizes, on plain arrays of bounded values."""
