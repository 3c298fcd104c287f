"""The catalogue of tools: what each does, takes and risks, and who uses it."""
