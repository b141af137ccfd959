"""Evaluate a model, and advance chains by a block of steps."""
