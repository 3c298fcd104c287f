from tools.base.credentials import MissingCredential, read_credential
from turns.outbound.errors import Outage


def read_secret(what: str, variable: str | None, file: str | None) -> str:
    try:
        return read_credential(what, variable, file)
    except MissingCredential as missing:
        raise Outage(str(missing)) from None
