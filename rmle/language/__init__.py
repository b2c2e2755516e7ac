"""R as a language: its syntax and its kinds of value."""
