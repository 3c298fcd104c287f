"""Reaching a mail server. Notifications and the mail toolkit share it."""
