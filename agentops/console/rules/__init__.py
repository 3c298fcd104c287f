"""The rules, for admins: what they say, how they came to say it, and changing them."""
