"""Questions that turns put to people, and the form that answers one."""
