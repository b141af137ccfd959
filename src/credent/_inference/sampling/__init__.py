"""Markov chains: the driver, its tuners, and the trace that they leave."""
