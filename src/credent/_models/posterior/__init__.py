"""Posteriors over functions, and what they predict. They know nothing of how they were found."""
