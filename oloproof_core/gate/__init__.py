"""Decides a policy's rules. It returns facts, and no sentences."""
