"""Draws blind samples, and records people's labels."""
