"""Turns a policy into the fence's table. Each cell comes from querying the policy, so the two always agree."""

import re
from collections import defaultdict

from tabwarden.addresses import is_local
from tabwarden.contract.fence import Reach, Sites
from tabwarden.core import Access, Origin, SiteRules
from tabwarden.errors import Refusal
from tabwarden.policy.rules import Policy
from tabwarden.policy.section import Section

MAX_HOSTS = 1000
DEFAULT_PORTS = {"http": 80, "https": 443}
# A fence matches hosts and not ranges, so these are the usual spellings of the loopback and link-local addresses.
LOCAL_HOSTS = ("*.localhost", "127.0.0.1", "[::1]", "0.0.0.0", "[::]", "169.254.169.254", "169.254.170.2")
# No pattern can have this label, so it stands for all those that none names.
_UNNAMED = "~"
_PATTERN = re.compile(r"(?:[^:/]+://)?(?P<under>\*\.)?(?P<host>.+?)(?::(?:(?P<port>\+?\d+)|\*))?/?")


def sites_of(policy: Policy, *, only_local: bool = False) -> Sites:
    """Builds the table. With `only_local`, it blocks only the local addresses that remote callers may not reach."""
    sections = policy.sections()
    patterns = [pattern for section in sections for pattern, _word in section.rules]
    if only_local:
        patterns = [pattern for pattern in patterns if is_local(_host_and_port(pattern)[0])]
    patterns += LOCAL_HOSTS if policy.is_remote else ()
    ports: defaultdict[str, set[int]] = defaultdict(set, {"*": set()})
    for pattern in [*patterns, *(origin.serialized or "*" for origin in policy.approved())]:
        host, port = _host_and_port(pattern)
        ports[host].update(port)
        if host.startswith("*."):  # The user may have answered for the domain itself, and not for all under it.
            ports.setdefault(host[2:], set())
    if sum(f"*.{host}" not in ports for host in ports) > MAX_HOSTS + 1:
        raise Refusal("fence", f"a fence takes {MAX_HOSTS} hosts, and the policy names more. Use patterns with `*.`.")
    assets = [(section, _assets_of(section)) for section in sections]

    def reach(scheme: str, host: str, port: int) -> Reach:
        origin = Origin.parse(f"{scheme}://{host.replace('*', _UNNAMED)}:{port}")
        if only_local:
            return "closed" if policy.blocks_local_address(origin) else "open"
        if policy.decide(origin) is not Access.DENY:
            return "open"
        return "assets" if _is_asset(origin, assets) and not policy.blocks_local_address(origin) else "closed"

    sites: Sites = {}
    for host in ports:
        named = {port for pattern in _patterns_over(host) for port in ports.get(pattern, ())}
        other = next(port for port in range(1, 65536) if port not in {*named, *DEFAULT_PORTS.values()})
        row = sites[host] = {}
        for scheme, default in DEFAULT_PORTS.items():
            usual = row[f"{scheme}:*"] = reach(scheme, host, other)
            found = {f"{scheme}:{port}": reach(scheme, host, port) for port in sorted({default, *named})}
            row.update({key: each for key, each in found.items() if each != usual})
    return {host: row for host, row in sites.items() if row != sites.get(f"*.{host}")}


def _host_and_port(pattern: str) -> tuple[str, list[int]]:
    """Splits a valid pattern into its host, normalized as in a URL, and its port."""
    text = pattern.strip().replace("\\", "/")
    bare = text.rpartition("://")[2].rstrip("/")
    if bare.count(":") > 1 and not bare.startswith("["):
        text = f"[{bare}]"
    found = _PATTERN.fullmatch(text)
    assert found, pattern
    host = found["host"]
    if host != "*":
        host = (Origin.parse(f"http://{host}").serialized or "").removeprefix("http://").rstrip(".")
    if mapped := re.fullmatch(r"\[::ffff:(\w+):(\w+)\]", host):
        host = ".".join(str(byte) for half in mapped.groups() for byte in int(half, 16).to_bytes(2))
    return (found["under"] or "") + host, [int(found["port"])] if found["port"] else []


def _patterns_over(host: str) -> list[str]:
    labels = host.removeprefix("*.").split(".")
    return [host, "*", *(f"*.{'.'.join(labels[index:])}" for index in range(len(labels)))]


def _assets_of(section: Section) -> SiteRules:
    """Returns rules that allow an origin if its closest rule in the section is an `assets` rule."""
    return SiteRules(
        Access.DENY,
        [(pattern, Access.ALLOW if word == "assets" else Access.DENY) for pattern, word in section.rules],
    )


def _is_asset(origin: Origin, assets: list[tuple[Section, SiteRules]]) -> bool:
    """Whether one section lists the origin under `assets`, and no other section denies it."""
    others = [section for section, rules in assets if rules.decide(origin) is Access.DENY]
    return len(others) < len(assets) and all(
        section.with_consent.decide(origin) is not Access.DENY for section in others
    )
