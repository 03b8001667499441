"""What the Python generators share: the case model, source values, and the tables of cases."""
