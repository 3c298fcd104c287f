"""An OTLP/HTTP receiver on loopback, which decodes what the real exporter sends."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def attributes(holder):
    values = ((each.key, each.value) for each in holder.attributes)
    return {key: getattr(value, value.WhichOneof("value")) for key, value in values}


class Collector(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status, self.spans, self.bytes = 200, [], b""
        self.judge = lambda spans: self.status
        self.resource = self.headers = self.path = None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def named(self, name):
        return [each for each in self.spans if each.name == name]

    def below(self, parent):
        children = [each for each in self.spans if each.parent_span_id == parent.span_id]
        return sorted(children, key=lambda each: each.start_time_unix_nano)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        collector, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        collector.bytes += body
        collector.headers, collector.path = self.headers, self.path
        [sent] = ExportTraceServiceRequest.FromString(body).resource_spans
        if (status := collector.judge(sent.scope_spans[0].spans)) == 200:
            collector.resource = attributes(sent.resource)
            collector.spans += sent.scope_spans[0].spans
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
