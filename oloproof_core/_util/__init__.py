"""Small helpers that know nothing of scores."""
