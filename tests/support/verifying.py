from turns.audit.verifying import Tally, check_turn


def faults_in_turn(turn):
    """What `agentops verify` would say of it."""
    return [str(each) for each in check_turn(turn.pk, Tally())]
