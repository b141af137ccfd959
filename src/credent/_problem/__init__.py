"""From a user's table and settings to a model and its data."""
