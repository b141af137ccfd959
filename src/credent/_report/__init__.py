"""Self-contained HTML pages about a fit or a campaign."""
