from django.urls import path

from agentops.console.site import site
from agentops.demo import office_pages, pages

app_name = "demo"
urlpatterns = [
    path("orders/", site.admin_view(pages.orders), name="orders"),
    path("orders/<str:order_id>/", site.admin_view(pages.order), name="order"),
    path("tickets/", site.admin_view(pages.tickets), name="tickets"),
    path("office/", site.admin_view(office_pages.office), name="office"),
    path(
        "office/<str:key>/<int:number>/",
        site.admin_view(office_pages.attachment),
        name="attachment",
    ),
]
