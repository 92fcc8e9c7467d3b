"""The `ssh` command line: the user's own, with the few options that a background connection needs."""

import contextlib
import os
import shlex
import subprocess
import tempfile

from perftui.errors import PerftuiError
from perftui.sources.ssh.address import Address

# As scp does, leave out what the user's config sets up for an interactive login.
_ALWAYS = ("ClearAllForwardings=yes", "PermitLocalCommand=no", "ServerAliveInterval=3", "ServerAliveCountMax=3")
_UNATTENDED = ("BatchMode=yes", "ConnectTimeout=10")
# Older versions of ssh reject some of these names, so each is given only when `ssh -G` shows another value.
_NEEDED = {
    "remotecommand": "none",
    "sessiontype": "default",
    "stdinnull": "no",
    "forkafterauthentication": "no",
    "loglevel": "INFO",
}
# A socket's path holds about 100 bytes, and ssh adds 17 while it binds.
_SOCKET_FOLDER_BYTES = 60


class SshCommand:
    def __init__(self, address: Address, custom: str | None, *, channels: bool) -> None:
        try:
            words = shlex.split(custom or "ssh")
        except ValueError as error:
            raise PerftuiError(f"cannot read the ssh command {custom}: {str(error).lower()}") from None
        self._ssh = [os.path.expanduser(word) for word in words or ["ssh"]]
        if address.port:
            self._ssh += ["-p", str(address.port)]
        self.program = self._ssh[0]
        self._destination = address.destination
        self._channels = channels
        self._settings: dict[str, str] = {}
        self._folder: str | None = None
        self._sharing: tuple[str, ...] = ()

    def login(self, *, may_prompt: bool, may_borrow: bool) -> list[str]:
        """Borrow the user's control master if one is up, which spares a second factor."""
        if not self._settings:
            listing = self._query("-G") or ""
            self._settings = {name: value for name, _, value in (line.partition(" ") for line in listing.splitlines())}
        if may_borrow and "controlpath" in self._settings and self._query("-O", "check") is not None:
            self._sharing, role = (), "no"
        elif not self._channels:
            self._sharing, role = ("ControlPath=none",), "no"
        else:
            self._sharing, role = (f"ControlPath={self._new_socket()}", "ControlPersist=no"), "yes"
        return self._with(f"ControlMaster={role}", *self._sharing, *(() if may_prompt else _UNATTENDED))

    def channel(self) -> list[str]:
        """One more shell over the connection that `login` made."""
        return self._with("ControlMaster=no", *self._sharing, *_UNATTENDED)

    def clean_up(self) -> None:
        folder, self._folder = self._folder, None
        if folder:
            with contextlib.suppress(OSError):
                os.unlink(f"{folder}/ssh")
            with contextlib.suppress(OSError):
                os.rmdir(folder)

    def _with(self, *options: str) -> list[str]:
        overrides = [f"{name}={value}" for name, value in _NEEDED.items() if self._settings.get(name, value) != value]
        flags = [word for option in (*options, *_ALWAYS, *overrides) for word in ("-o", option)]
        return [*self._ssh, "-T", "-x", *flags, "--", self._destination]

    def _query(self, *arguments: str) -> str | None:
        command = [*self._ssh, *arguments, "--", self._destination]
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=10, check=True)
        except (OSError, subprocess.SubprocessError):
            return None
        return os.fsdecode(done.stdout)

    def _new_socket(self) -> str:
        self.clean_up()
        usual = tempfile.gettempdir()
        # ssh splits an option at spaces and expands % and $ in it.
        fits = len(os.fsencode(usual)) < _SOCKET_FOLDER_BYTES and shlex.quote(usual) == usual and "%" not in usual
        self._folder = tempfile.mkdtemp(prefix="perftui-", dir=usual if fits else "/tmp")
        return f"{self._folder}/ssh"
