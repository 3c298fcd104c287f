"""The screens, inside the Django admin."""
