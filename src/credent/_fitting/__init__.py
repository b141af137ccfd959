"""A fit: its steps, the record that they leave, and the predictions and file of that record."""
