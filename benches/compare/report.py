"""One run's figures against the targets, as Markdown and as a chart."""

from dataclasses import dataclass
from html import escape

from benches.compare.suites import AGENTS, REDIRECTS, Run

PEERS = ["safari-mcp", "playwright", "devtools", "agent-browser"]


@dataclass(frozen=True)
class Row:
    label: str
    figure: str
    target: float
    """The least advantage over the best peer."""
    ours: str = "tabwarden"

    def advantage(self, run: Run) -> float | None:
        theirs = [run[peer][self.figure] for peer in PEERS if self.figure in run.get(peer, {})]
        ours = run.get(self.ours, {}).get(self.figure)
        if not theirs or ours is None:
            return None
        return ours / max(theirs) if self.figure == "throughput" else min(theirs) / ours


ROWS = [
    Row("evaluate, ms", "evaluate", 4),
    Row("click, ms", "click", 3),
    Row("fill, ms", "fill", 3),
    Row("navigate, ms", "navigate", 1),
    Row("screenshot, ms", "screenshot", 0.8),
    Row("snapshot of 2,000 elements, ms", "snapshot", 3),
    Row("five-field form, ms", "form", 1.5),
    Row(f"commands a second, {AGENTS} agents", "throughput", 7),
    Row("the same over HTTP", "throughput", 4, "tabwarden-http"),
    Row(f"server memory, {AGENTS} agents, MB", "memory", 1),
    Row("start to first page read, ms", "start", 1 / 1.5),
]


def _cells(run: Run, ours: str, figure: str) -> list[str]:
    values = [run.get(server, {}).get(figure) for server in (ours, *PEERS)]
    return ["" if v is None else f"{v:,.0f}" if v >= 20 or figure == "leaks" else f"{v:.1f}" for v in values]


def _limits(run: Run) -> list[tuple[str, float, float]]:
    ours, growth, limits = run.get("tabwarden", {}), run.get("growth"), []
    if "floor" in run and "evaluate" in ours:
        floor = run["floor"]["evaluate"]
        limits.append((f"evaluate over the floor of {floor:.2f} ms", ours["evaluate"] / floor, 2.0))
    if "snapshot kB" in ours:
        limits.append(("snapshot of 2,000 elements, kB", ours["snapshot kB"], 45.0))
    if growth:
        few, many = growth["hub µs, 20 tabs"], growth["hub µs, 200 tabs"]
        limits.append(("snapshot of 20,000 elements over that of 2,000", growth["huge"] / growth["big"], 12.0))
        limits.append((f"hub CPU for a command, 200 tabs over 20 ({few:.0f} µs)", many / few, 1.15))
    return limits


def markdown(run: Run) -> str:
    lines = [["", "Tabwarden", *PEERS, "Advantage", "Target"], ["---"] * (len(PEERS) + 4)]
    for row in ROWS:
        advantage = row.advantage(run)
        verdict = "" if advantage is None else f"{advantage:.2f}{'' if advantage >= row.target else ' (missed)'}"
        lines.append([row.label, *_cells(run, row.ours, row.figure), verdict, f"{row.target:.2g}"])
    lines.append(["snapshot of 2,000 elements, kB", *_cells(run, "tabwarden", "snapshot kB"), "", ""])
    lines.append([f"redirects of {REDIRECTS} with a stray script", *_cells(run, "tabwarden", "leaks"), "", ""])
    lines += [[], ["", "Tabwarden", "At most"], ["---"] * 3]
    for label, value, most in _limits(run):
        lines.append([label, f"{value:.2f}{'' if value <= most else ' (missed)'}", f"{most:g}"])
    return "\n".join(f"| {' | '.join(line)} |" if line else "" for line in lines)


def chart(run: Run) -> str:
    """Bars of our advantage over the best peer, as SVG."""
    bars = [(row.label.rpartition(",")[0] or row.label, lead) for row in ROWS if (lead := row.advantage(run))]
    left, width, step = 210, 440, 26
    scale, height = width / max(lead for _, lead in bars), step * len(bars) + 56
    shapes = []
    for number, (label, lead) in enumerate(bars):
        y = 36 + number * step
        shapes.append(f'<text x="{left - 8}" y="{y + 14}" text-anchor="end">{escape(label)}</text>')
        shapes.append(f'<rect x="{left}" y="{y}" width="{lead * scale:.0f}" height="18" fill="#2b6cb0"/>')
        shapes.append(f'<text x="{left + max(lead, 1) * scale + 6:.0f}" y="{y + 14}">{lead:.1f}</text>')
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{height}" style="font: 13px sans-serif">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{left}" y="20">Times as good as the best peer, which is the dashed line</text>',
        *shapes,
        f'<path d="M{left + scale:.0f} 30V{height - 16}" stroke="#c05621" stroke-dasharray="4"/>',
        "</svg>\n",
    ])  # fmt: skip
