"""What a method leaves behind, and the methods that need no chains."""
