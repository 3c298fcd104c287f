"""Writing roles, skills and agents into a test's home."""


def write(home, name, text):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def document(body, **keys):
    lines = "".join(f"{key}: {value}\n" for key, value in keys.items())
    return f"---\n{lines}---\n{body}\n"


def role(home, name, text=None, **keys):
    write(home, f"roles/{name}.md", document(text or f"ROLE {name}.", **keys))


def skill(home, name, text=None, **keys):
    keys = {"name": name, "description": f"For {name}."} | keys
    write(home, f"skills/{name}/SKILL.md", document(text or f"SKILL {name}.", **keys))


def agent(home, name, **keys):
    write(home, f"agents/{name}.md", document("PROMPT.", **keys))
