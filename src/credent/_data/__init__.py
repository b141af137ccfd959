"""Encoding of the user's arrays and data frames as the scaled numbers that a model is fitted to."""
