"""Whether a file has the shape of a connector. It is parsed, and never run.

A copy is the coding agent's check, `python3 check.py NAME`, so it needs only the standard library.
"""

import ast
import sys
from pathlib import Path

METHODS = ("create", "attach", "destroy")


def fault_of(file: Path) -> str:
    """Empty if there is none."""
    if file.is_symlink() or not file.is_file():
        return f"There is no file {file.name}."
    try:
        module = ast.parse(file.read_bytes(), file.name)
        compile(module, file.name, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError) as error:
        return f"{file.name} does not compile: {error}"
    for node in module.body:
        if isinstance(node, ast.ClassDef) and _is_connector(node, file.stem):
            defined = {each.name for each in node.body if isinstance(each, ast.FunctionDef)}
            missing = [each for each in METHODS if each not in defined]
            return f"{node.name} must define {', '.join(missing)}." if missing else ""
    return f'{file.name} must define a subclass of Connector with name = "{file.stem}".'


def _is_connector(node: ast.ClassDef, name: str) -> bool:
    bases = [ast.unparse(each).rpartition(".")[2] for each in node.bases]
    lines = [ast.unparse(each) for each in node.body]
    return "Connector" in bases and any(
        line.startswith(("name =", "name:")) and line.endswith(f"= {name!r}") for line in lines
    )


if __name__ == "__main__":
    sys.exit(fault_of(Path(f"{sys.argv[1]}.py")) or 0)
