"""The chores of the tool: a module for each command, and a few for what they share."""
