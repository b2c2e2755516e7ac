"""Parquet files, read a batch of rows at a time on every pass."""

from rmle.sources.parquet.streaming import ParquetSource

__all__ = ["ParquetSource"]
