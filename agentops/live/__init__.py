"""The WebSockets. The tables are the stream, and a wake-up only says when to read them again.

One `listener` a process hears of commits and wakes the `consumers`. Each reads its `feeds` from
its own cursor, so a lost wake-up or a reconnect loses nothing.
"""
