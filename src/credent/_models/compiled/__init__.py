"""The model on the compiled float32 kernel."""
