"""Django REST framework and the OpenAPI schema."""

REST_FRAMEWORK: dict[str, object] = {}
