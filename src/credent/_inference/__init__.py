"""From a density to a posterior: the sampling driver, its tuning, and the closed forms."""
