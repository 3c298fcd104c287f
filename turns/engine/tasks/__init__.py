"""A task is a turn that another turn started, in a session of its own.

It runs as its parent's agent, for its parent's requester, so the same rules, pauses, team and
budget hold for it. Lock a parent before its child. A child therefore cannot touch its parent as it
ends: it marks itself unreported, and `reporting` tells the parent in a transaction of its own.
"""
