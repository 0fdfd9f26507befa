"""The release policy: its text, its settings and the base class of its rules."""
