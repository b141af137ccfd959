"""Markov chains: the driver that runs them, the warm-up tuners, and the trace."""
