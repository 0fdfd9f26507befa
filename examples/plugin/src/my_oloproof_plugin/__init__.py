"""A plugin for Oloproof."""
