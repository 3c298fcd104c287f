"""Single tool calls from other frameworks' agents, each run as a turn of a built-in playbook.

A read has a session to itself. A write shares one only with its own deliberate repeats, so no call
queues behind a different one. What must span a caller's sessions is carried over here: its labels,
its sealing key, and what people have said about the same call.
"""
