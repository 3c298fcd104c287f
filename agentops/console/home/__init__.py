"""The first page, with one section for each role that a person holds."""
