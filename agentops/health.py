from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe


@never_cache
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    """Asks the database nothing, so that an outage there does not get this process restarted."""
    return JsonResponse({"status": "ok"})
