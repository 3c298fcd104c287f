"""A server of the 2025 protocol with no SDK, so that it starts at once and can break the rules.

Its argument is the JSON of the result that it gives for `tools/list`.
"""

import json
import os
import sys

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "elder", "version": "1"},
}
WISHES = {
    "roots/list": {},
    "sampling/createMessage": {"messages": [], "maxTokens": 1},
    "elicitation/create": {"message": "?", "requestedSchema": {"type": "object", "properties": {}}},
}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def ask(method):
    send(id=method, method=method, params=WISHES[method])
    return "granted" if "result" in json.loads(sys.stdin.readline()) else "refused"


for line in sys.stdin:
    match json.loads(line):
        case {"method": "initialize", "id": key, "params": {"capabilities": offered}}:
            send(id=key, result=HELLO)
        case {"method": "tools/list", "id": key}:
            send(id=key, result=json.loads(sys.argv[1]))
        case {"method": "tools/call", "id": key}:
            seen = {"offered": offered, "pid": os.getpid(), **{each: ask(each) for each in WISHES}}
            send(id=key, result={"content": [], "structuredContent": seen})
        case {"id": key}:
            send(id=key, error={"code": -32601, "message": "Unknown"})
