"""The cases that other implementations write."""
