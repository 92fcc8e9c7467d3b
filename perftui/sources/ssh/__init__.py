"""Logs on another machine, read through the system's `ssh`. The server needs only a POSIX shell."""

from perftui.sources.base import Source, SourceOptions
from perftui.sources.ssh.address import parse_remote
from perftui.sources.ssh.connection import Connection
from perftui.sources.ssh.source import RemoteSource


def open_remote(spec: str, options: SourceOptions) -> Source:
    """`spec` is `[user@]host:path` or `ssh://[user@]host[:port]/path`. Nothing connects before `prepare`."""
    address, path = parse_remote(spec)
    return RemoteSource(Connection(address, options.ssh), path, options, label=spec)
