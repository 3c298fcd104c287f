"""How some kinds of file begin, so that a refusal can say what a file really is."""

ZIP = (b"PK\x03\x04", b"PK\x05\x06")
COMPOUND = b"\xd0\xcf\x11\xe0"
SIGNATURES = {
    b"%PDF-": "PDF",
    b"\x89PNG": "PNG",
    b"\xff\xd8\xff": "JPEG",
    b"\x1f\x8b": "gzip",
    b"{\\rtf": "RTF",
}


def is_encrypted(content: bytes) -> bool:
    """Office wraps a file that has a password in its older format."""
    return content.startswith(COMPOUND) and "EncryptedPackage".encode("utf-16-le") in content
