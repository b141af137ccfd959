"""Main effects, curvature and interactions, as the analysis of a designed experiment has them."""
