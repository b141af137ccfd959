"""Inference methods: the samplers, the Laplace approximation and the exact linear posterior."""
