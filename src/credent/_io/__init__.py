"""Files: people's tables, and Credent's own archives in every released format."""
