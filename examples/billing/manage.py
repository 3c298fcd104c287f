"""A small billing application that stands for yours. docs/existing-django.md explains it."""

import os

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    # Not setdefault: the console's workers run this too, and have named their own settings.
    os.environ["DJANGO_SETTINGS_MODULE"] = "billing.settings"
    execute_from_command_line()
