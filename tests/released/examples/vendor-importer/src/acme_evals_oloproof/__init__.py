"""Reads the exports of Acme Evals, an imaginary tool, into Oloproof."""
