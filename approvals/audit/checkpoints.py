"""Signing the heads of chains, so that someone who can write SQL cannot rewrite them unseen.

The signer believes its own keys, its anchor and nothing else. It checks the newest checkpoint's
signature, learns from that what it last signed for a chain, and signs only links that extend it.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import partial

from django.conf import settings
from django.db import IntegrityError, transaction

from approvals.audit import anchor
from approvals.audit.anchor import Anchor
from approvals.audit.chain import GENESIS, Link
from approvals.audit.faults import UNREADABLE, Fault
from approvals.audit.heads import EMPTY, Head, HeadTree
from approvals.audit.keys import distrust, is_signed
from approvals.audit.trail import record_change
from approvals.models import Change, Checkpoint, HeadNode
from tools.base import canonical, clock
from tools.base.database import snapshot
from tools.base.errors import Conflict

PURPOSE = "checkpoint"
MOST_RACES = 20

LinksAfter = Callable[[str, int], Iterable[tuple[Link, str]]]
"""A chain's links beyond a sequence number, oldest first, each with its stored hash."""


@dataclass
class Signing:
    signed: list[Head] = field(default_factory=list)
    refused: list[Fault] = field(default_factory=list)


def sign(chains: Collection[str], links_after: LinksAfter, *, cursor: int = 0) -> Signing:
    """Sign those of the chains that have moved. `cursor` is the caller's bookmark, kept for it."""
    for _ in range(MOST_RACES):
        signing, anchored = Signing(), anchor.read()
        with snapshot():
            before = newest(anchored)
            tree = tree_of(before)
            tree.load(chains)
            for chain in sorted(chains):
                try:
                    if head := _moved(chain, tree.get(chain), links_after):
                        tree.put(head)
                        signing.signed.append(head)
                except Fault as fault:
                    signing.refused.append(fault)
        if not signing.signed or _append(before, tree, signing.signed, cursor):
            return signing
    raise Conflict("Others are signing all the time. Try again.", code="signing_busy")


def newest(anchored: Anchor | None) -> Checkpoint | None:
    """The checkpoint to build on. Raise Fault if it cannot be trusted."""
    if anchored and not is_kept(anchored):
        raise lost(anchored)
    if checkpoint := Checkpoint.objects.last():
        check_signature(checkpoint, settings.SIGNING_KEYS.trusted())
    return checkpoint


def lost(anchored: Anchor) -> Fault:
    cause = (
        "This machine signed it, and the database no longer has it. If you restored a backup, "
        "run `agentops sign --after-restore`."
    )
    return Fault(f"checkpoint {anchored.number}", cause)


def is_kept(wanted: Anchor) -> bool:
    found = Checkpoint.objects.filter(number=wanted.number).first()
    return found is not None and isinstance(found.text, str) and found.hash == wanted.hash


def tree_of(checkpoint: Checkpoint | None) -> HeadTree:
    return HeadTree(checkpoint.statement["root"] if checkpoint else EMPTY)


def check_signature(checkpoint: Checkpoint, trusted: Collection[str]) -> None:
    if cause := distrust(str(checkpoint.key), trusted):
        raise Fault(str(checkpoint), cause)
    text, signature = str(checkpoint.text).encode(), str(checkpoint.signature)
    if not is_signed(checkpoint.key, PURPOSE, text, signature):
        raise Fault(str(checkpoint), "It was changed after it was signed.")
    if (number := checkpoint.statement["number"]) != checkpoint.number:
        raise Fault(str(checkpoint), f"It was signed as number {number}.")


def extended(end: Head, link: Link, stored_hash: str) -> Head:
    """The chain's end with this link added. Raise Fault if it is not the next one."""
    chain, seq = end.chain, end.seq + 1
    if link.seq != seq:
        raise Fault.at(chain, seq, "It is missing.")
    try:
        is_intact = link.hash == stored_hash
    except UNREADABLE:
        is_intact = False
    if not is_intact:
        raise Fault.at(chain, seq, "It was changed or moved.")
    if link.previous_hash != end.hash:
        raise Fault.at(chain, seq, "It does not follow what came before it.")
    return Head(chain, seq, stored_hash)


def accept_restore() -> bool:
    """Go on from the database's newest checkpoint, and say so in the trail. Return if needed."""
    anchored = anchor.read()
    if anchored is None or is_kept(anchored):
        return False
    kept = newest(None)
    record_change(
        Change.RESTORE_ACCEPTED,
        f"checkpoint {anchored.number}",
        lost_hash=anchored.hash,
        goes_on_from=kept.number if kept else 0,
    )
    anchor.forget()
    return True


def _moved(chain: str, signed: Head | None, links_after: LinksAfter) -> Head | None:
    start = end = signed or Head(chain, 0, GENESIS)
    try:
        for link, stored_hash in links_after(chain, start.seq):
            end = extended(end, link, stored_hash)
    except UNREADABLE:
        raise Fault.at(chain, end.seq + 1, "It, or one soon after it, cannot be read.") from None
    return None if end == start else end


def _append(before: Checkpoint | None, tree: HeadTree, heads: list[Head], cursor: int) -> bool:
    """Return False if another signer took the number first."""
    nodes, key = tree.changes(), settings.SIGNING_KEYS.signer()
    number = before.number + 1 if before else 1
    statement = {
        "number": number,
        "at": clock.now().isoformat(),
        "previous": before.hash if before else GENESIS,
        "heads": heads,
        "root": tree.root_hash,
        "cursor": cursor or (before.statement["cursor"] if before else 0),
    }
    text = canonical.spell(statement)
    checkpoint = Checkpoint(number, text, key.public, key.sign(PURPOSE, text.encode()))
    try:
        with transaction.atomic():
            checkpoint.save(force_insert=True)
            HeadNode.objects.bulk_create(
                nodes, update_conflicts=True, update_fields=["text"], unique_fields=["path"]
            )
            transaction.on_commit(partial(anchor.write, Anchor(number, checkpoint.hash)))
    except IntegrityError:
        return False
    return True
