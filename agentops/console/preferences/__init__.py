"""Each person's language, time zone and number format."""
