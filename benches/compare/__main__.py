import argparse
import json
import os
import statistics
import sys
from pathlib import Path

from benches.compare.growth import growth
from benches.compare.report import chart, markdown
from benches.compare.servers import SERVERS
from benches.compare.suites import SUITES, Run


def measure(servers: list[str], suites: list[str]) -> Run:
    run: Run = {}
    for suite in suites:
        kinds = {name: SERVERS[name] for name in servers if suite in SERVERS[name].SUITES}
        for name, figures in (SUITES[suite](kinds) if suite in SUITES else {suite: growth()}).items():
            run.setdefault(name, {}).update(figures)
            print(name, json.dumps(figures), f"(load {os.getloadavg()[0]:.1f})", file=sys.stderr)
    return run


def median_run(runs: list[Run]) -> Run:
    return {
        server: {name: statistics.median(run[server][name] for run in runs) for name in figures}
        for server, figures in runs[0].items()
    }


def main() -> None:
    every_suite = [*SUITES, "growth"]
    parser = argparse.ArgumentParser("benches/run", description="Runs Tabwarden beside its peers.")
    parser.add_argument("--server", action="append", choices=SERVERS, help="only this one; repeatable")
    parser.add_argument("--suite", action="append", choices=every_suite, help="only this one; repeatable")
    parser.add_argument("--runs", type=int, default=1, help="prints each run, and then their medians")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    args = parser.parse_args()
    runs = []
    for number in range(1, args.runs + 1):
        runs.append(measure(args.server or list(SERVERS), args.suite or every_suite))
        print(f"Run {number}\n\n{markdown(runs[-1])}\n", flush=True)
    if args.runs > 1:
        print(f"Medians of {args.runs} runs\n\n{markdown(median_run(runs))}")
    if args.chart:
        args.chart.write_text(chart(median_run(runs)))


main()
