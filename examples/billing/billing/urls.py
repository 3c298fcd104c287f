from django.urls import path

from billing import views

urlpatterns = [
    path("api/invoices/<int:invoice_id>/write-off", views.write_off),
    path("console/turn-ended", views.turn_ended),
]
