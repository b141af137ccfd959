"""The verdict on a fit: its checks, and what it says of them."""
