from agentops.live import feeds
from agentops.live.feeds import InboxFeed, TurnFeed
from turns.actions.edit import edit

CHANGED = [{"type": "changed"}]


def test_a_long_timeline_comes_in_batches_with_no_gap(engine, monkeypatch, sam):
    monkeypatch.setattr(feeds, "EVENTS_AT_ONCE", 3)
    turn = engine.run("refund", order_id="7", amount="5")
    feed = TurnFeed(turn.pk, after=1)

    batches = [feed.read(sam)]
    while batches[-1].has_more:
        batches.append(feed.read(sam))

    assert len(batches[0].messages) == 3
    sent = [event["seq"] for batch in batches for event in batch.messages]
    assert sent == list(range(2, turn.last_seq + 1))
    assert feed.read(sam).messages == []


def test_the_inbox_speaks_only_when_this_reviewers_requests_change(engine, root, rita):
    feed = InboxFeed()
    assert feed.read(root).messages == CHANGED

    engine.run("refund", by=root, order_id="own", amount="5")
    assert feed.read(root).messages == []

    request = engine.request(engine.run("refund", order_id="7", amount="5"))
    assert feed.read(root).messages == CHANGED

    arguments = {"order_id": "7", "amount": "4"}
    edit(request.pk, reviewer=rita, seen_hash=request.action_hash, arguments=arguments)
    assert feed.read(root).messages == CHANGED
