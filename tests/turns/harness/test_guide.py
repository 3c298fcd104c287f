import re
from pathlib import Path

from django.core.files.base import ContentFile

from agentops.home.loading import load_home
from turns.actions.upload import upload

GUIDE = Path(__file__).parents[3] / "docs/prompts-and-tasks.md"


def test_the_guides_examples_run(engine, model, home, sam):
    for at, code in enumerate(re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL)):
        (home / f"toolkits/guide_{at}.py").write_text(code)
    load_home()
    model.script('{"supplier": "Acme", "total": "5"}', "Booked.", "Good.", "Bad.", "Acme first.")
    scan = upload(ContentFile(b"Acme, 5", "scan.txt"), actor=sam)
    assert engine.run("book", scan=scan).output_text == "Booked."
    assert engine.run("review", suppliers=["Acme", "Bolt"]).output_text == "Acme first."
    assert "['Good.', 'Bad.']" in str(model.requests[-1]["messages"]).replace("\\", "")
