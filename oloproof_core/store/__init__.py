"""Keeps runs in a store plugin."""
