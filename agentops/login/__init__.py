"""Who a browser is.

A password or the `provider` gives the first proof, and both lead to `admission`, which asks for
the `second_factor` of anyone who has one. The protocols are django-allauth's. None of its views
is routed, so there is no other way in.
"""
