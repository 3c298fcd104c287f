import json

from django.test import Client

from approvals.people.tokens import PERSONAL_SCOPES, issue_token

REFUND = {"input": {"order_id": "7", "amount": "40"}}


class Caller:
    def __init__(self, user, scopes=PERSONAL_SCOPES, **options):
        self.token = issue_token(user, name="test", scopes=scopes, **options)
        headers = {"Authorization": f"Bearer {self.token}"}
        self.client = Client(enforce_csrf_checks=True, headers=headers)

    def get(self, path):
        return self.client.get(path if path.startswith(("/", "http")) else f"/api/v1/{path}")

    def post(self, path, body=b"", *, headers=None, content_type="application/json"):
        """Bytes are sent as they are, and anything else as JSON."""
        content = body if isinstance(body, bytes) else json.dumps(body)
        return self.client.generic(
            "POST", f"/api/v1/{path}", content, content_type, headers=headers
        )

    def decide(self, verb, request, **body):
        body = {"action_hash": request.action_hash, **body}
        return self.post(f"approvals/{request.pk}/{verb}", body)

    def ids(self, path):
        return [row["id"] for row in self.get(path).json()["results"]]


def problem(response):
    """The status and code of a response that must be a well-formed problem."""
    assert response["Content-Type"] == "application/problem+json"
    body = response.json()
    assert body["status"] == response.status_code
    assert body["type"]
    assert body["title"]
    assert body["detail"]
    return response.status_code, body["code"]


def faulty_fields(response):
    assert problem(response) == (400, "invalid")
    return [error["field"] for error in response.json()["errors"]]
