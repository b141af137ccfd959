"""Decisions under variation: simulation, the robust optimum and the operating window."""
