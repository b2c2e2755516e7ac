"""Timing one job in several packages, each in a process of its own."""
