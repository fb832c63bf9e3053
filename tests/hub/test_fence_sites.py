"""The table that the fence gets says of every origin what the policy says."""

import itertools

import pytest

from tabwarden.core import Access, Origin
from tabwarden.errors import Refusal
from tabwarden.policy.rules import Policies
from tabwarden.policy.sites import MAX_HOSTS, sites_of

HOSTS = ["example.com", "a.example.com", "b.a.example.com", "xn--bcher-kva.example", "127.0.0.1", "[::1]", "other.org"]


def policy_of(folder, home, own, **flags):
    (folder / "policy.toml").write_text(home)
    (folder / "own.toml").write_text(own)
    return Policies(folder).over(str(folder / "own.toml"), None, **flags)


def look_up(sites, scheme, host, port):
    labels = host.split(".")
    patterns = [host, *("*." + ".".join(labels[index:]) for index in range(len(labels))), "*"]
    row = next(sites[pattern] for pattern in patterns if pattern in sites)
    return row.get(f"{scheme}:{port}", row[f"{scheme}:*"])


@pytest.mark.parametrize(
    ("home", "own"),
    [
        ('default = "allow"\ndeny = ["a.example.com", "http://*:8080"]', 'allow = ["*.example.com:*", "::1"]'),
        ('allow = ["*"]\ndeny = ["*.a.example.com:8443"]', 'default = "read-only"\ndeny = ["https://example.com/"]'),
        ('default = "allow"', 'allow = ["BÜCHER.example.", "*://[::ffff:7f00:1]:8080", "[::1]:8443", "other.org:80"]'),
        ('allow = ["*.example.com", "other.org"]', 'default = "ask"\nallow = ["https://*.a.example.com"]'),
    ],
)
def test_the_table_agrees_with_the_policy(tmp_path, home, own):
    policy, approved = policy_of(tmp_path, home, own), Origin.parse("https://example.com")
    policy.answer_for = lambda origin: Access.ALLOW if origin == approved else None
    policy.approved = lambda: [approved]
    sites = sites_of(policy)
    for scheme, host, port in itertools.product(["http", "https"], HOSTS, [1, 80, 443, 8080, 8443]):
        is_denied = policy.denies(Origin.parse(f"{scheme}://{host}:{port}"))
        assert look_up(sites, scheme, host, port) == ("closed" if is_denied else "open"), (scheme, host, port)


def test_one_policys_assets_do_not_open_what_another_denies(tmp_path):
    own = 'default = "deny"\nassets = ["*.example.com"]\ndeny = ["b.a.example.com"]'
    sites = sites_of(policy_of(tmp_path, 'default = "allow"\ndeny = ["a.example.com"]', own))
    assert [look_up(sites, "https", host, 443) for host in HOSTS[:3]] == ["assets", "closed", "closed"]


def test_too_many_hosts_are_refused(tmp_path):
    hosts = ", ".join(f'"site{number}.example"' for number in range(MAX_HOSTS + 1))
    with pytest.raises(Refusal, match=f"takes {MAX_HOSTS} hosts"):
        sites_of(policy_of(tmp_path, 'default = "allow"', f"allow = [{hosts}]"))
