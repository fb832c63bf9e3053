"""Shows each open question in the toolbar popup of every connected browser, since the user may be at any one."""

import logging

from tabwarden.background import run_in_background
from tabwarden.bridge.link import Link
from tabwarden.consent.approvals import Approvals
from tabwarden.consent.questions import Answer, Question
from tabwarden.contract.person import DECIDE, SiteQuestion
from tabwarden.errors import BrowserError, TabwardenError
from tabwarden.hub.browsers import Browsers

log = logging.getLogger(__name__)

RENEWAL_S = 24 * 3600


class ToolbarQuestions:
    def __init__(self, approvals: Approvals, browsers: Browsers) -> None:
        self._approvals = approvals
        self._browsers = browsers
        approvals.on_question.append(self._show_everywhere)
        browsers.on_link.append(self._show_all)

    def _show_everywhere(self, question: Question) -> None:
        for link in self._browsers.links.values():
            self._show(link, question)

    def _show_all(self, link: Link) -> None:
        for question in self._approvals.open_questions():
            self._show(link, question)

    def _show(self, link: Link, question: Question) -> None:
        asking, ending = run_in_background(_ask(link, question)), run_in_background(question.ended.wait())
        asking.add_done_callback(ending.cancel)
        ending.add_done_callback(asking.cancel)


async def _ask(link: Link, question: Question) -> None:
    shown = SiteQuestion(id=question.id, origin=question.origin, session=question.session, came_from=question.came_from)
    while not question.ended.is_set():
        try:
            given = await link.send(DECIDE, shown, RENEWAL_S)
            question.answer(Answer(given["choice"], given["always"]), "popup")
        except BrowserError as error:
            if error.code != "timeout":
                return log.info("The toolbar popup of %r does not ask about %s: %s", link.name, question.origin, error)
        except TabwardenError as error:
            log.warning("An answer on %s does not count, and is asked for again: %s", question.origin, error)
    return None
