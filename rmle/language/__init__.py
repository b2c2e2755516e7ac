"""R's expressions: syntax, values and evaluation."""
