"""An HTTP server on loopback that answers as a test tells it, and remembers what it was sent."""

import json
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


@dataclass
class Seen:
    method: str
    target: str
    headers: Message
    body: bytes


@dataclass
class Says:
    body: object = b""
    """Bytes as they are, and anything else as JSON."""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    """These bytes, and then the end of the connection, or a byte at a time for ever."""

    start: bytes = b""
    drip: bytes | None = None


class Server(ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.seen = []
        self.answer = Says({"ok": True})
        """Or a function of the request."""
        self.closing = threading.Event()

    def server_bind(self):
        """The stock one looks up its own name."""
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen = Seen(self.command, self.requestline.split()[1], self.headers, body)
        self.server.seen.append(seen)
        answer = self.server.answer
        answer = answer(seen) if callable(answer) else answer
        with suppress(OSError):
            self.send_raw(answer) if isinstance(answer, Raw) else self.send(answer)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def send(self, says):
        is_json = not isinstance(says.body, bytes)
        content = json.dumps(says.body).encode() if is_json else says.body
        usual = {"Content-Type": "application/json" if is_json else "text/html"}
        self.send_response(says.status)
        for name, value in (usual | {"Content-Length": len(content)} | says.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def send_raw(self, raw):
        self.wfile.write(raw.start)
        while raw.drip is not None and not self.server.closing.wait(0.02):
            self.wfile.write(raw.drip)

    def log_message(self, *_):
        pass


def certified(path, name):
    """A server's TLS context for this name. Its self-signed certificate is written to `path`."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Test")])
    span = now - timedelta(days=1), now + timedelta(days=1)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, *span)
    names = x509.SubjectAlternativeName([name])
    certificate = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    pem, key_path = serialization.Encoding.PEM, path.with_suffix(".key")
    path.write_bytes(certificate.public_bytes(pem))
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    key_path.write_bytes(key.private_bytes(pem, *plain))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path, key_path)
    return context
