from django.urls import path

from agentops.console.site import site
from agentops.demo import pages

app_name = "demo"
urlpatterns = [
    path("orders/", site.admin_view(pages.orders), name="orders"),
    path("orders/<str:order_id>/", site.admin_view(pages.order), name="order"),
    path("tickets/", site.admin_view(pages.tickets), name="tickets"),
]
