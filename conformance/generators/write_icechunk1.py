"""Writes the case of conformance/virtual/icechunk that takes Icechunk 1. `write_icechunk.py` adds the others."""

from goldens.virtual.case import clear
from goldens.virtual.repository import repository_case, write_history

if __name__ == "__main__":
    clear("icechunk")
    about = "Version 1. A branch and a tag of one name, a deleted tag, and a commit that deletes a chunk and a group."
    with repository_case("v1-history", about) as made:
        write_history(made)
