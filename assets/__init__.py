"""Dagster definitions. `tables/` declares the assets; the rest runs them."""
