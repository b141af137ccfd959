"""A project's table: its columns, how typed text is read, and the changes to it."""
