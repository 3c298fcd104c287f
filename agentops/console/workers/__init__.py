"""The worker clusters, as their heartbeats report them."""
