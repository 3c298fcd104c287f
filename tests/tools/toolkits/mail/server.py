"""aiosmtpd on loopback. It can refuse, hang up or fall silent at each step of a mail."""

import asyncio

from aiosmtpd.smtp import MISSING

from tests.turns.notifications.servers import MailServer

SENDER = "Sales <sales@shop.example>"
MAIL = {"to": ["ana@example.com"], "subject": "Your offer", "body": "Here it is.\n"}
HANG_UP, SILENCE = "hang up", "silence"


class Server(MailServer):
    def __init__(self):
        super().__init__()
        self.answers = {}
        """By MAIL, RCPT, END or QUIT, in place of the usual ones."""

    def table(self, more="", security="none"):
        return (
            f'[mail]\nhost = "127.0.0.1"\nport = {self.port}\nsecurity = "{security}"\n'
            f'sender = "{SENDER}"\n{more}'
        )

    async def _answer(self, step, server):
        answer = self.answers.get(step, MISSING)
        if answer == HANG_UP:
            server.transport.abort()
        if answer in (HANG_UP, SILENCE):
            await asyncio.Event().wait()  # Until the connection ends.
        return answer

    async def handle_MAIL(self, server, session, envelope, address, options):
        return await self._answer("MAIL", server)

    async def handle_RCPT(self, server, session, envelope, address, options):
        return self.refusals.get(address) or await self._answer("RCPT", server)

    async def handle_DATA(self, server, session, envelope):
        if not self.answers.get("END", "").startswith(("4", "5")):
            await super().handle_DATA(server, session, envelope)
            self.letters[-1].raw, self.letters[-1].sender = envelope.content, envelope.mail_from
        return await self._answer("END", server)

    async def handle_QUIT(self, server, session, envelope):
        return await self._answer("QUIT", server)
