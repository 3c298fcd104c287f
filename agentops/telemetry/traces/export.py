"""The job that sends spans. Its cursor moves once the collector has taken or rejected them."""

import logging
import time
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from importlib.metadata import version

import requests
from django.conf import settings
from django.db import transaction
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import SERVICE_NAME, SERVICE_VERSION, Resource
from opentelemetry.sdk.trace import Event, ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import SpanExportResult
from opentelemetry.sdk.trace.sampling import Decision
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import Link, SpanContext, SpanKind, Status, StatusCode, TraceFlags

from agentops.telemetry.traces.loading import spans_in
from agentops.telemetry.traces.spans import Span
from tools.base import clock
from turns.jobs.context import JobContext
from turns.models.telemetry import EventCursor
from turns.telemetry.following import TRACES, move_on, next_page

logger = logging.getLogger(__name__)

SHARE_SECONDS = 10
"""After this, the job gives its worker back. The watchdog calls another."""
REST_SECONDS = 30
SPANS_A_REQUEST = 512
TOO_LARGE = HTTPStatus.REQUEST_ENTITY_TOO_LARGE
REJECTIONS = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY, TOO_LARGE)
"""These are about the spans. Any other failure, such as a wrong token, can be mended."""
MOST_SPLITS = 32
"""For each page. Or a collector that rejects everything would be offered every span alone."""
EPOCH = datetime.fromtimestamp(0, UTC)


def send(job: JobContext) -> None:
    """A failure is not raised, or a collector that is down would leave a trail of failed jobs."""
    if not settings.TELEMETRY.is_tracing:
        return
    try:
        _send_pages()
    except NotTaken:
        logger.warning("The collector took no spans. They are kept, and will be sent again.")
    except Exception:
        logger.exception("Spans could not be sent. They are kept, and will be sent again.")
    else:
        return
    EventCursor.objects.filter(pk=TRACES).update(resting_until=clock.after(REST_SECONDS))


class NotTaken(Exception):
    """The exporter has logged why."""


def _send_pages() -> None:
    sender, ends = Sender(), time.monotonic() + SHARE_SECONDS
    try:
        while page := next_page(cursor := EventCursor.objects.get(pk=TRACES)):
            sender.send(spans_in(page.news))
            with transaction.atomic():
                move_on(cursor, page)
            if not page.is_full or time.monotonic() > ends:
                return
    finally:
        sender.close()


class Sender:
    """The SDK reads the OTEL_* variables. No global provider is set, so a toolkit keeps its own."""

    def __init__(self) -> None:
        self._scope = InstrumentationScope("agentops", version("agentops-console"))
        provider = TracerProvider(shutdown_on_exit=False)
        self._sampler, self._resource = provider.sampler, provider.resource
        if str(self._resource.attributes[SERVICE_NAME]).startswith("unknown_service"):
            self._resource = self._resource.merge(Resource({SERVICE_NAME: "agentops"}))
        self._resource = Resource({SERVICE_VERSION: str(self._scope.version)}).merge(self._resource)
        self._status: int | None = None
        self._splits_left = MOST_SPLITS
        session = requests.Session()  # The exporter tells that it failed, but not why.
        session.hooks["response"].append(self._note_status)
        self._exporter = OTLPSpanExporter(endpoint=settings.TELEMETRY.traces_url, session=session)

    def send(self, spans: list[Span]) -> None:
        sampled = [self._readable(each) for each in spans if self._is_sampled(each)]
        self._splits_left = MOST_SPLITS
        starts = range(0, len(sampled), SPANS_A_REQUEST)
        if dropped := sum(self._offer(sampled[each : each + SPANS_A_REQUEST]) for each in starts):
            logger.error("The collector rejected spans for good. They are dropped: %d.", dropped)

    def close(self) -> None:
        self._exporter.shutdown()  # type: ignore[no-untyped-call]

    def _offer(self, spans: list[ReadableSpan]) -> int:
        """Return how many were rejected. The others get through, in halves."""
        self._status = None
        if self._exporter.export(spans) == SpanExportResult.SUCCESS:
            return 0
        if self._status not in REJECTIONS:
            raise NotTaken
        if len(spans) == 1:
            return 1
        if self._status != TOO_LARGE:
            if not self._splits_left:
                return len(spans)
            self._splits_left -= 1
        half = len(spans) // 2
        return self._offer(spans[:half]) + self._offer(spans[half:])

    def _note_status(self, response: requests.Response, **_: object) -> None:
        self._status = response.status_code

    def _is_sampled(self, span: Span) -> bool:
        """By the trace's id alone, so that a trace is sent whole or not at all."""
        result = self._sampler.should_sample(None, int(span.trace_id, 16), "")
        return result.decision == Decision.RECORD_AND_SAMPLE

    def _readable(self, span: Span) -> ReadableSpan:
        caller, has_failed = span.caller, "error.type" in span.attributes
        return ReadableSpan(
            name=span.name,
            context=_context(span.trace_id, span.span_id),
            parent=_context(span.trace_id, span.parent_id) if span.parent_id else None,
            resource=self._resource,
            attributes=span.attributes,
            events=[Event(f"agentops.{e.type}", timestamp=_nanoseconds(e.at)) for e in span.marks],
            links=[Link(_context(caller.trace_id, caller.span_id, True))] if caller else [],
            kind=SpanKind.CLIENT if span.is_client else SpanKind.INTERNAL,
            status=Status(StatusCode.ERROR if has_failed else StatusCode.UNSET),
            start_time=_nanoseconds(span.start),
            end_time=_nanoseconds(span.end),
            instrumentation_scope=self._scope,
        )


def _context(trace_id: str, span_id: str, is_remote: bool = False) -> SpanContext:
    flags = TraceFlags(TraceFlags.SAMPLED)
    return SpanContext(int(trace_id, 16), int(span_id, 16), is_remote, flags)


def _nanoseconds(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1) * 1000
