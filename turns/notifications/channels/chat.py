"""Slack and Teams. Other people's text goes only into elements that have no markup."""

from html import escape

from turns.notifications.channels.inert import unlinked
from turns.notifications.channels.posting import post
from turns.notifications.settings import ChannelSettings
from turns.notifications.wording import Entry, Message, link
from turns.outbound.posting import encode

MOST_ENTRIES = 10  # Slack takes 50 blocks, and Teams 28 KB.


def send_to_slack(channel: ChannelSettings, message: Message) -> None:
    blocks: list[object] = []
    for heading, url, text in _parts(message):
        ours = {"type": "mrkdwn", "text": f"*<{url}|{heading}>*", "verbatim": True}
        theirs = {"type": "plain_text", "text": escape(text, quote=False), "emoji": False}
        blocks += [{"type": "section", "text": each} for each in (ours, theirs)]
    title = f"AgentOps: {message.about}"
    post(channel, encode({"text": title, "blocks": blocks, "unfurl_links": False}))


def send_to_teams(channel: ChannelSettings, message: Message) -> None:
    body: list[object] = []
    for heading, url, text in _parts(message):
        opening = {"type": "Action.OpenUrl", "url": url}
        ours = {"type": "TextRun", "text": heading, "weight": "Bolder", "selectAction": opening}
        # A TextRun knows no Markdown, but it does fill in {{DATE(...)}}.
        theirs = {"type": "TextRun", "text": text.replace("{", "{ ")}
        body.append({"type": "RichTextBlock", "inlines": [ours], "separator": bool(body)})
        body.append({"type": "RichTextBlock", "inlines": [theirs], "spacing": "Small"})
    card = {"type": "AdaptiveCard", "version": "1.2", "body": body}
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    post(channel, encode({"type": "message", "attachments": [attachment]}))


def _parts(message: Message) -> list[tuple[str, str, str]]:
    """Each is our heading, its link, and text that may be anyone's."""
    parts = [(each.headline, each.url, _text(each)) for each in message.entries[:MOST_ENTRIES]]
    if more := len(message.entries[MOST_ENTRIES:]):
        parts.append((f"And {more} more", link("index"), f"In all: {message.about}."))
    return parts


def _text(entry: Entry) -> str:
    return unlinked(f"{entry.summary}\n{entry.detail}")
