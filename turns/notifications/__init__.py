"""Telling people, by mail and by webhook.

    event -> Notice -> (sorting) -> Delivery -> (sending) -> channel

A turn's transaction only inserts a notice and a job (`noticing`). That job is a round (`rounds`):
it sorts new notices into one delivery for each recipient, and sends those that are due. Rounds
share a lane, so they run one at a time: they need no locks, and hold one worker at most.
"""
