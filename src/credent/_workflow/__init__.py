"""One function for each command, shared by Python, the command line and the app."""
