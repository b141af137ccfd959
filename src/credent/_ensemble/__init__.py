"""The members of an automatic fit: how each is cross-fitted, and how they are weighed."""
