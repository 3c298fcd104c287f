"""A repository with a real failing test, and what a model would answer to mend it."""

from agentops.testing import call
from tests.support.git import make_repository

CART = "def total(prices):\n    return sum(prices[1:])\n"
FILES = {
    "cart.py": CART,
    "test_cart.py": "from cart import total\n\nassert total([2, 3]) == 5, 'A price is missing'\n",
    "requirements.txt": "left-pad==1\n",
    "AGENTS.md": "Keep functions short.\n",
    ".agents/skills/sums/SKILL.md": "---\ndescription: How we add\n---\nBegin at zero.\n",
}
TASK = "Mend the total"
CHECK = "python3 -S -B test_cart.py"
QUICK_CHECK = "grep -q 'sum(prices)' cart.py"
BRIEF = "The total skips the **first** price. I will mend `cart.py`."
TABLE = '[workspaces.cart]\nfolder = "{folder}"\n'


def make_cart(path):
    return make_repository(path, FILES)


def edit(old="prices[1:]", new="prices", path="cart.py"):
    return call("workspace_edit", {"path": path, "old": old, "new": new})


def mending():
    return [BRIEF, edit(), "It now adds every price."]


def last_words(model):
    """What the playbook said to the model last."""
    said = [each["content"] for each in model.requests[-1]["messages"] if each["role"] == "user"]
    texts = [[b["text"] for b in blocks if b["type"] == "text"] for blocks in said]
    return next(each[-1] for each in reversed(texts) if each)
