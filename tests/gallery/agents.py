from agentops.sdk import tool
from agentops.testing import call
from tests.agentops.agents.desk import DESK, publish
from tests.agentops.agents.test_catalogue import ship
from tests.agentops.console.pages import visit

PROMPT = """You work at the refund desk of a shop that sells outdoor gear.

Look the order up first. Refund only what was paid, and never more than 200 dollars at a time.
ענה בעברית אם הלקוח כותב בעברית.
Be brief."""
REASON = {"name": "reason", "label": "Why", "type": "choice", "choices": ["Damaged", "Late", "אחר"]}


@tool(mode="safe_readonly", flows={"private", "untrusted"})
def read_the_customers_whole_mailbox_including_its_attachments(customer: str) -> str:
    """Read all that a customer has written to us, with every attachment, oldest first."""
    return ""


def pages(engine, cast):
    ada, mailbox = cast.ada, read_the_customers_whole_mailbox_including_its_attachments
    engine.install(ship, mailbox)
    big = [{"argument": "amount", "op": ">", "value": 200}]
    engine.rules(
        {"name": "Mail needs no review", "tool": "send_mail", "effect": "allow"},
        {"name": "No large refunds", "tool": "refund_order", "effect": "deny", "when": big},
    )
    publish(ada, prompt=PROMPT, note="First version")
    tools = [*DESK["tools"], "send_mail", "ship", mailbox.name]
    prompt = PROMPT.replace("200", "150").replace("Be brief.", "Be\u200b brief.\nSign as Kim.")
    changes = {"tools": tools, "fields": [*DESK["fields"], REASON], "limits": {"cost": "2.5"}}
    publish(ada, prompt=prompt, note="Lower the limit, and ask for the reason", **changes)

    yield "agent", visit(ada, "/admin/agents/desk/")
    yield "agent-editor", (editor := visit(ada, "/admin/agents/desk/edit/"))
    yield "agent-faults", visit(ada, "/admin/new-agent/").press("Publish", name="My desk")
    yield "agent-history", visit(ada, "/admin/agents/desk/history/")
    cast.model.script(
        [call("get_order", {"order_id": "1042"}), call("get_order", {"order_id": "missing"})],
        [
            call("refund_order", {"order_id": "1042", "amount": "240.00"}),
            call("refund_order", {"order_id": "1042", "amount": "150.00"}),
            call("send_mail", {"to": "kim@example.com", "body": "שלום Kim,\nit is on its way."}),
        ],
        "I would refund 150.00 and tell Kim.",
    )
    trial = editor.press("Try it").press("Run the trial", order_id="1042", reason="Late")
    engine.work()
    yield "agent-trial", visit(ada, trial.path)
    yield "tools", visit(ada, "/admin/tools/")
    yield "tool", visit(ada, "/admin/tools/refund_order/")
    yield "tool-failures", visit(cast.olga, "/admin/tools/get_order/")
