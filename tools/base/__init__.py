"""Clock, errors, limits, text and database differences, shared by every layer."""
