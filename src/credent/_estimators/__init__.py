"""The scikit-learn face: choose a model and a method, fit, save."""
