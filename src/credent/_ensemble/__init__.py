"""The members of an automatic fit: how each is cross-fitted, scored and weighted."""
