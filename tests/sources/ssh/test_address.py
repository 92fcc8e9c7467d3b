import pytest
from hypothesis import given
from hypothesis import strategies as st

from perftui.errors import PerftuiError
from perftui.sources.ssh.address import Address, parse_remote
from perftui.sources.ssh.failures import explain


@pytest.mark.parametrize(
    ("spec", "address", "path"),
    [
        ("login1:job.log", Address("login1"), "job.log"),
        ("me@login1:~/a b:c@d", Address("login1", "me"), "~/a b:c@d"),
        ("me@site.org@login1:/x", Address("login1", "me@site.org"), "/x"),
        ("me@[::1]:/x", Address("::1", "me"), "/x"),
        ("login1:100%25", Address("login1"), "100%25"),
        ("ssh://login1/scratch/job#1?.log", Address("login1"), "/scratch/job#1?.log"),
        ("ssh://me@login1:2222/~/a%20b", Address("login1", "me", 2222), "~/a b"),
        ("ssh://[::1]:22/slurm-%j.out", Address("::1", None, 22), "/slurm-%j.out"),
    ],
)
def test_sources_are_read_as_scp_reads_them(spec, address, path):
    assert parse_remote(spec) == (address, path)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("-oBatchMode=yes:x", "starts with '-'"),
        ("me@-host:x", "starts with '-'"),
        ("ssh://-host/x", "starts with '-'"),
        ("-me@host:x", "starts with '-'"),
        ("two words:x", "not a host name"),
        ("$(true):x", "not a host name"),
        ("host:", "names no file"),
        ("ssh://host", "names no file"),
        ("ssh:///x", "names no host"),
        ("ssh://host:runs/x", "not a port number"),
        ("ssh://host:70000/x", "not a port number"),
        ("https://host/x", "not supported"),
    ],
)
def test_bad_sources_are_refused(spec, cause):
    with pytest.raises(PerftuiError, match=cause):
        parse_remote(spec)


@given(st.sampled_from(["", "ssh://"]), st.text("-@:/[]a1 %", max_size=12))
def test_no_destination_looks_like_an_option(scheme, rest):
    try:
        address, path = parse_remote(scheme + rest)
    except PerftuiError:
        return
    assert path
    assert not address.destination.startswith("-")
    assert not address.host.startswith("-")


@pytest.mark.parametrize(
    ("errors", "message", "needs_login"),
    [
        (
            ["ssh: Could not resolve hostname gate: Name or service not known", "Connection closed by UNKNOWN port 1"],
            "unknown host gate: the name does not resolve",
            False,
        ),
        (
            ["ssh: Could not resolve hostname login1: Temporary failure in name resolution"],
            "unknown host login1: no name server answers",
            False,
        ),
        (
            ["me@gate: Permission denied (keyboard-interactive).", "Connection closed by UNKNOWN port 65535"],
            "me@gate refused the key or password (it accepts: keyboard-interactive)",
            True,
        ),
        (
            ["Welcome. Idle sessions are timed out.", "bash: /etc/site.sh: Permission denied", "no shell \x1b[31m{0}"],
            "ssh could not start a shell on login1: no shell {0}",
            False,
        ),
        (["Timeout, server login1 not responding."], "login1 stopped answering", False),
    ],
)
def test_failures_are_explained(errors, message, needs_login):
    assert explain(Address("login1"), errors, was_open=False) == (message, needs_login)
