"""`tabwarden doctor`."""

import argparse
import asyncio
import os
import sys
from contextlib import closing
from pathlib import Path

from tabwarden.cli.report import report_of
from tabwarden.daemon.address import connect, connect_if_running
from tabwarden.errors import TabwardenError
from tabwarden.hub.doctor import Finding
from tabwarden.state.home import find_home

DEFAULT_REDIRECTS = 35
MAX_REDIRECTS = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--browser", metavar="NAME", help="check this paired browser only (default: SAFARI_PROFILE)")
    parser.add_argument("--self-test", action="store_true", help="also try the guard and the tools, on a local site")
    parser.add_argument("--report", metavar="FILE", type=Path, help="write the findings, to attach to a bug report")
    parser.add_argument(
        "--redirects", metavar="N", type=int, default=DEFAULT_REDIRECTS, help="how many redirects the race test makes"
    )


def run(args: argparse.Namespace) -> int:
    if not 1 <= args.redirects <= MAX_REDIRECTS:
        raise TabwardenError(f"Give --redirects a number from 1 to {MAX_REDIRECTS}.")
    browser = args.browser or os.environ.get("SAFARI_PROFILE", "").strip() or None
    if args.report:
        _write(args.report, "", "a")  # Reports an unwritable path before the checks run.
    findings: list[Finding] = []

    def report(finding: Finding) -> None:
        findings.append(finding)
        print(finding, flush=True)

    try:
        if running := connect_if_running(find_home(), "status"):  # Unlike `connect`, this times out on a frozen hub.
            running.close()
        with closing(connect(find_home(), "doctor", browser=browser)) as hub:
            for found in hub.result:
                report(Finding(**found))
    except TabwardenError as error:
        report(Finding("FAIL", "The hub is not working", str(error)))
    checks, stories, user_agent = findings.copy(), [], None
    if args.self_test and any(finding.level == "FAIL" for finding in findings):
        print("The self-test did not run. Fix that first, or choose one browser with --browser.", file=sys.stderr)
    elif args.self_test:
        from tabwarden.demo.self_test import SelfTest

        self_test = SelfTest(report)
        asyncio.run(self_test.run(browser, args.redirects))
        stories, user_agent = self_test.results, self_test.user_agent
    failures = sum(finding.level == "FAIL" for finding in findings)
    print(f"\n{failures} of {len(findings)} checks failed.")
    if args.report:
        _write(args.report, report_of(find_home(), browser, checks, stories, user_agent), "w")
        print(f"Wrote {args.report}, which you can attach to a bug report.")
    return 1 if failures else 0


def _write(path: Path, text: str, mode: str) -> None:
    try:
        with path.expanduser().open(mode, encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise TabwardenError(f"Cannot write {path}: {error.strerror}. Give --report another file.") from error
