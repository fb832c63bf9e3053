"""The guard's check on fresh URLs, against the same check written with hmac and urlsplit."""

import base64
import hmac
import itertools
import struct
import time
from urllib.parse import urlsplit

import pytest

from tabwarden.core import Guard, Origin, Verdict

REQUIRED_RATIO = 6
KEY = bytes(range(32))
GUARD = Guard(KEY)
SITES = [
    "https://example.com",
    "https://mail.example.org",
    "http://localhost:3000",
    "https://shop.example.co.uk",
]
RECEIPTS = [GUARD.mint(tab, Origin.parse(site)) for tab, site in enumerate(SITES)]
BATCH = 1000
DEFAULT_PORTS = {"http": 80, "https": 443}
KEYED = hmac.new(KEY, digestmod="sha256")
serial = itertools.count()


def fresh_batch():
    """No URL comes twice, since urlsplit keeps a cache. Every fifth tab has moved."""
    return [
        (RECEIPTS[n % 4], f"{SITES[(n + (n % 5 == 0)) % 4]}/orders/{n}/items?sort=date&page={n % 50}#top")
        for n in itertools.islice(serial, BATCH)
    ]


def check_in_rust(batch):
    return [GUARD.verify(receipt).check(Origin.parse(url)) for receipt, url in batch]


def check_in_python(batch):
    return [python_verdict(receipt, url) for receipt, url in batch]


def mac(message):
    # Copying a keyed HMAC is faster than hmac.digest, and is what the core does.
    keyed = KEYED.copy()
    keyed.update(message)
    return keyed.digest()


def python_verdict(receipt, url):
    """Opens the same receipts with less work: one key, one layout, and no normalization of hosts."""
    raw = base64.urlsafe_b64decode(receipt + "=")
    if not hmac.compare_digest(mac(b"receipt\0" + raw[:-16])[:16], raw[-16:]):
        raise ValueError("not authentic")
    tab, issued = struct.unpack_from("2x8s6s", raw)
    parts = urlsplit(url)
    origin, port = f"{parts.scheme}://{parts.hostname}", parts.port
    if port not in (None, DEFAULT_PORTS[parts.scheme]):
        origin += f":{port}"
    shown = mac(b"origin\0" + tab + b"\0" + origin.encode())[:6]
    return Verdict.MATCH if hmac.compare_digest(shown, issued) else Verdict.MOVED


@pytest.mark.benchmark(group=f"{BATCH} guard checks")
@pytest.mark.parametrize("check", [check_in_rust, check_in_python])
def test_guard_check(benchmark, check):
    verdicts = benchmark.pedantic(check, setup=lambda: ((fresh_batch(),), {}), rounds=50, warmup_rounds=2)
    assert verdicts.count(Verdict.MOVED) == BATCH // 5


def test_the_core_keeps_its_lead(pytestconfig):
    """The best of many short, alternating rounds in CPU time: other work can only slow a round down."""
    seconds = {check_in_rust: [], check_in_python: []}
    for _ in range(100):
        batch, verdicts = fresh_batch(), []
        for check, rounds in seconds.items():
            start = time.process_time()
            verdicts.append(check(batch))
            rounds.append(time.process_time() - start)
        assert verdicts[0] == verdicts[1]
    rust, python = (min(rounds) / BATCH * 1e6 for rounds in seconds.values())
    print(f"guard check: {rust:.2f} µs in Rust, {python:.2f} µs in Python, {python / rust:.1f} times as fast")
    # scripts/test only checks that the benchmarks run, since a busy machine may miss any target.
    assert pytestconfig.getoption("benchmark_disable") or python / rust >= REQUIRED_RATIO
