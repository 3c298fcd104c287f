"""Finding, reading and making documents."""
