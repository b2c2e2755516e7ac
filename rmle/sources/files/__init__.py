"""Readers of text, Excel, Stata and R files, each of which gives a whole data frame."""
