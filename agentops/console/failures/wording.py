"""Error codes in words. One that is not listed reads as its code does."""

HEADLINES = {
    "bad_key": "The API key was refused",
    "capacity": "Queued for a busy tool",
    "cost_limit": "Reached its cost limit",
    "daily_budget": "The daily budget is spent",
    "deadline": "Reached its deadline",
    "exception": "An exception was raised",
    "facts_unstable": "The facts keep changing",
    "no_approver": "Nobody may decide its request",
    "outage": "Held by an outage",
    "pause": "Held by a pause",
    "playbook_changed": "The playbook has changed",
    "playbook_error": "The playbook raised an exception",
    "playbook_missing": "The playbook is gone",
    "repeated_failure": "The model repeats a failing call",
    "retryable": "Its attempts ran out",
    "spend_cap": "The provider's spending limit is reached",
    "step_limit": "Reached its step limit",
    "timed_out": "A wait timed out",
    "timeout": "A call timed out",
    "token_limit": "Reached its token limit",
    "tool_error": "The tool refused",
    "unknown_price": "The model's price is not known",
    "worker_lost": "The worker was lost",
}


def headline(code: str) -> str:
    return HEADLINES.get(code) or code.replace("_", " ").capitalize()
