from turns.models import AgentTurn


def ask_for_callback(turn: AgentTurn, name: str) -> None:
    """Call it in the transaction that submits the turn."""
