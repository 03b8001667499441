"""The tables of the vectors, one module for each few files."""
