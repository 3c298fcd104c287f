"""How some kinds of file begin, so that a refusal can say what a file really is."""

COMPOUND = b"\xd0\xcf\x11\xe0"
SIGNATURES = {
    b"%PDF-": "PDF",
    b"\x89PNG": "PNG",
    b"\xff\xd8\xff": "JPEG",
    b"\x1f\x8b": "gzip",
    b"{\\rtf": "RTF",
}
