"""People's files: from a spreadsheet or text table to typed columns, and back to CSV."""
