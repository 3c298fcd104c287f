from django.conf import settings

from tests.agentops.agents.desk import publish
from tests.agentops.console.pages import visit
from tests.agentops.guidance.shelf import role, skill, write
from turns.actions.session_settings import change_role, pin_note

POLICY = """# Refunds in the EU

1. Look up the order, and the day on which it arrived.
2. Within fourteen days, refund in full. Ask for no reason.
3. After that, read references/warranty.md."""
LONG = "reconcile-quarterly-statements-with-the-warehouse-ledger-by-line"


def pages(engine, cast):
    home, ada, olga, sam = settings.HOME, cast.ada, cast.olga, cast.sam
    yield "guidance-empty", visit(olga, "/admin/guidance/")

    role(home, "brief", "Answer in two sentences.", description="Few words, for chat")
    role(home, "hebrew", "ענה בעברית.", description="עונה בעברית, בנימוס ובקצרה")
    careful = {"description": "Checks every figure twice", "model": "anthropic/claude-haiku-4-5"}
    role(home, "auditor", "Check every figure\u200b against the order.", **careful)
    about = {"license": "Apache-2.0", "metadata": "{author: Finance, version: 1.10}"}
    about |= {"description": "The rules for returns in the EU. Use it before any refund."}
    skill(home, "refund-eu", POLICY, **about, **{"allowed-tools": "Bash(git:*) Read"})
    write(home, "skills/refund-eu/references/warranty.md", "Two years.")
    write(home, "skills/refund-eu/assets/מכתב.txt", "שלום")
    skill(home, LONG, description="Matches each line of a statement to the ledger. " * 20)
    publish(ada)
    schema = {"type": "object", "properties": {"amount": {"type": "number"}}}
    keys = {"role": "auditor", "skills": ["refund-*", LONG], "output_schema": schema}
    publish(ada, fallback_model="anthropic/claude-haiku-4-5", **keys)
    skill(home, "poems", descripton="Rhymes")
    session = engine.submit("support", "Hello").session
    change_role(session.pk, role="auditor", actor=sam)
    pin_note(session.pk, text="Kim prefers email.\nNever call before noon.", actor=sam)
    pin_note(session.pk, text="הלקוח מעדיף עברית. " + "x" * 120, actor=olga)

    yield "guidance", visit(olga, "/admin/guidance/")
    yield "guidance-role", visit(olga, "/admin/guidance/roles/auditor/")
    yield "guidance-skill", visit(olga, "/admin/guidance/skills/refund-eu/")
    yield "guidance-session", visit(sam, f"/admin/conversations/{session.pk}/settings/")
    yield "guidance-editor", visit(ada, "/admin/agents/desk/edit/")
    yield "guidance-agent", visit(ada, "/admin/agents/desk/")
