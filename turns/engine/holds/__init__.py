"""Why a call that is ready may not start yet: a pause, an outage, or a tool's own limits.

A held turn sets no timer. It names what holds it, and `releasing` wakes only as many turns as
there is room for. Ten thousand of them therefore cost nothing and cause no stampede.
"""
