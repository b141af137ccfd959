"""From users' arrays and frames to the scaled numbers that a model sees, and back."""
