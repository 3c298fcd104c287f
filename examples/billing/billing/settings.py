import os
from pathlib import Path

SECRET_KEY = "for-this-example-only"
ALLOWED_HOSTS = ["127.0.0.1"]
INSTALLED_APPS = ["billing"]
ROOT_URLCONF = "billing.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": Path(__file__).parent.parent / "billing.sqlite3",
        "OPTIONS": {"transaction_mode": "IMMEDIATE"},
    }
}

CONSOLE_URL = os.environ.get("CONSOLE_URL", "http://127.0.0.1:8000")
CONSOLE_TOKEN = os.environ.get("CONSOLE_TOKEN", "")  # With this, we call the console.
BILLING_TOKEN = os.environ.get("BILLING_TOKEN", "")  # With this, the console calls us.
CALLBACK_SECRET = os.environ.get("CALLBACK_SECRET", "")
