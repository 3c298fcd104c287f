"""Staff and a reviewer who keep working through the API, and keep their own notes."""

import http.client
import json
import time

from agentops.testing import call

TOOLS = ["pay_blind", "pay_findable", "pay_keyed"]


class People:
    def __init__(self, stack, dice):
        self.staff, self.reviewer = (
            stack.add_user("sam", "staff"),
            stack.add_user("rita", "reviewer"),
        )
        self.dice = dice
        self.submitted = {}
        """The tools of each turn that the API accepted."""
        self.approved = set()
        """Noted before it is sent, as an approval may count although its answer is lost."""
        self.refused = set()

    def submit(self):
        number, tools = len(self.submitted), self.dice.choices(TOOLS, k=2)
        by_model = self.dice.random() < 0.2
        body = {"message": json.dumps(tools)} if by_model else {"input": {"tools": tools}}
        path = f"agents/{'clerk' if by_model else 'payroll'}/s{number}"
        turn = persist(self.staff, "POST", path, body, {"Idempotency-Key": f"k{number}"}).body
        self.submitted[turn["id"]] = tools

    def review(self):
        """Return how many requests there were."""
        requests = persist(self.reviewer, "GET", "approvals?status=pending").body["results"]
        for request in requests:
            payment = (request["turn"], request["arguments"]["line"])
            is_approved = payment not in self.refused and self.dice.random() < 0.9
            (self.approved if is_approved else self.refused).add(payment)
            body = {
                "action_hash": request["action_hash"],
                **({} if is_approved else {"reason": "No."}),
            }
            verb = "approve" if is_approved else "reject"
            persist(self.reviewer, "POST", f"approvals/{request['id']}/{verb}", body)
        return len(requests)


def persist(client, *request):
    """As a careful client would: send it again until the server has given a real answer."""
    for _ in range(600):
        try:
            if (response := client.send(*request)).status < 500:
                return response
        except (OSError, http.client.HTTPException, ValueError):
            pass
        time.sleep(0.2)
    raise AssertionError(f"The API never answered {request[:2]}.")


def clerk(request):
    """The model: look up, make both payments in one reply, and finish."""
    tools = json.loads(request["messages"][0]["content"][0]["text"])
    payments = [call(name, {"line": line}) for line, name in enumerate(tools)]
    return [call("look_up", {}), payments, "Done"][len(request["messages"]) // 2]
