"""Engines evaluate a density and advance chains by blocks of iterations."""
