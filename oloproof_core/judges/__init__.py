"""People's labels, and what they show about a judge."""
