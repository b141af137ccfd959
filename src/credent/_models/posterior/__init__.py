"""Posteriors over functions, independent of the method that found them."""
