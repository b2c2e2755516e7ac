"""What is done with a regression after the fit. Importing a module registers its methods."""

from rmle.inference import summary as summary

__all__: list[str] = []
