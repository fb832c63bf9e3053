"""What `requests`, `approve`, `deny` and `decisions` ask of the hub."""

from tabwarden.consent.questions import Answer, Choice
from tabwarden.daemon.connection import Connection
from tabwarden.daemon.served import Served


async def list_requests(served: Served, connection: Connection) -> None:
    connection.accept([question.describe() for question in served.guard.approvals.open_questions()])


async def answer_request(served: Served, connection: Connection, *, request: str, choice: Choice, always: bool) -> None:
    question = served.guard.approvals.find(request)
    question.answer(Answer(choice, always), "command line")
    connection.accept(question.describe())


async def revoke_decisions(served: Served, connection: Connection, *, origin: str) -> None:
    connection.accept(served.guard.approvals.revoke(origin))
