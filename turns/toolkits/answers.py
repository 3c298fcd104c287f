import inspect
from typing import Any

from tools.declaration.annotations import portable
from tools.declaration.parameters import Parameters


def answer_parameters(annotation: Any) -> Parameters:
    """A question's form: one field, `answer`, of this type."""
    kind = inspect.Parameter.KEYWORD_ONLY
    return Parameters(
        "run.ask", [inspect.Parameter("answer", kind, annotation=portable(annotation))]
    )
