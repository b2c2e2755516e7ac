"""Classification and regression trees."""

__all__: list[str] = []
