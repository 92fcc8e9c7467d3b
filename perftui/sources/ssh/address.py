"""Where a remote source is: `[user@]host:path` or `ssh://[user@]host[:port]/path`."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from perftui.errors import PerftuiError

_LOGIN = r"(?:(?P<user>[^/:]*)@)?(?:\[(?P<literal>[^/\]]*)\]|(?P<host>[^/:@]*))"
_URL = re.compile(rf"ssh://{_LOGIN}(?::(?P<port>[^/]*))?(?P<path>/.*)?", re.DOTALL)
_SCP = re.compile(rf"{_LOGIN}:(?P<path>.*)", re.DOTALL)
# ssh may put both names into a ProxyCommand, which a shell runs.
_NAME = re.compile(r"[\w.+@:%-]+")


class Address(NamedTuple):
    host: str
    user: str | None = None
    port: int | None = None

    @property
    def destination(self) -> str:
        return f"{self.user}@{self.host}" if self.user else self.host


def parse_remote(spec: str) -> tuple[Address, str]:
    """The machine and the path on it. Raises PerftuiError."""
    is_url = spec.startswith("ssh://")
    if not is_url and (scheme := re.match(r"(https?|s?ftp|file|s3)://", spec)):
        raise PerftuiError(f"cannot read {spec}: {scheme[1]}:// is not supported; give a path or HOST:PATH")
    found = (_URL if is_url else _SCP).fullmatch(spec)
    if not found:
        raise PerftuiError(f"{spec} is neither a local file nor [USER@]HOST:PATH")
    host, user, path = found["literal"] or found["host"], found["user"], found["path"] or ""
    if not host:
        raise PerftuiError(f"{spec} names no host")
    _check_name("host", host)
    if user is not None:
        _check_name("user", user)
    if is_url:
        path = unquote(path[1:] if path.startswith("/~") else path, errors="surrogateescape")
    if not path or "\0" in path:
        raise PerftuiError(f"{spec} names no file on {host}")
    return Address(host, user, _port(found["port"]) if is_url and found["port"] else None), path


def _check_name(what: str, name: str) -> None:
    if name.startswith("-"):
        raise PerftuiError(f"refusing the {what} name '{name}': it starts with '-', so ssh would take it for an option")
    if not _NAME.fullmatch(name):
        raise PerftuiError(f"'{name}' is not a {what} name")


def _port(text: str) -> int:
    if not (re.fullmatch(r"[0-9]{1,5}", text) and 0 < int(text) < 65_536):
        raise PerftuiError(f"'{text}' is not a port number; for a path in the home folder, write ssh://HOST/~/PATH")
    return int(text)
