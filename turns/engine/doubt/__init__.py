"""A write whose outcome is unknown is settled by evidence, never by a guess.

In this order: a result that came late, the tool's `reconcile` hook, a resend under the same key,
an operator. Nothing else ends the doubt: not a refused resend, changed facts, expiry or a cancel.
"""
