"""Iteratively reweighted least squares over blocks of rows."""
