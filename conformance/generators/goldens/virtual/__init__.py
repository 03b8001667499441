"""The cases of conformance/virtual."""
