"""Writes the `spec-*` cases from the specifications, with no Zarr library: write_from_spec.py [STORES]."""

import numcodecs
from goldens.output import generate
from goldens.spec import (
    arithmetic,
    damaged,
    data_types,
    deviations,
    extensions,
    invalid_codecs,
    invalid_documents,
    invalid_extensions,
    invalid_types,
    limits,
    practices,
    spellings,
    zips,
)
from goldens.spec.writer import write

TABLES = (
    data_types,
    arithmetic,
    extensions,
    spellings,
    deviations,
    practices,
    zips,
    invalid_documents,
    invalid_types,
    invalid_codecs,
    invalid_extensions,
    damaged,
    limits,
)

if __name__ == "__main__":
    numcodecs.blosc.use_threads = False  # Threads store blocks in the order that they finish.
    generate("spec", "write_from_spec.py", write, (case for table in TABLES for case in table.cases()))
