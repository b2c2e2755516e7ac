"""What a regression says about each row. Importing a module registers its methods."""

from rmle.diagnostics import prediction as prediction

__all__: list[str] = []
