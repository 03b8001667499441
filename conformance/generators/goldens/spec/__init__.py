"""The cases that are built from the specifications, and the writer that builds them."""
