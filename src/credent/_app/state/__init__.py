"""What is kept on disk: projects, their records, and the results of their runs."""
