"""HTML about a fit or a campaign: self-contained pages, and displays for notebooks."""
