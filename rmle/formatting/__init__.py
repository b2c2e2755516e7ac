"""Numbers, vectors and tables laid out as R lays them out."""
