"""A real sshd on loopback, with throwaway keys and a home folder of its own."""

import contextlib
import getpass
import os
import random
import shlex
import signal
import socket
import subprocess
from pathlib import Path

import psutil

from tests.support import need, wait_for


class Sshd:
    """`ssh` is the client's command, in which the server is called "cluster"."""

    def __init__(self, folder, *, settings="", client_settings="", passphrase=""):
        self.folder = folder = Path(folder)
        self.home = folder / "home"
        self.home.mkdir()
        for name, phrase in (("host_key", ""), ("key", passphrase)):
            subprocess.run([need("ssh-keygen"), "-qt", "ed25519", "-N", phrase, "-f", folder / name], check=True)
        self.authorized_keys = folder / "authorized_keys"
        self.authorized_keys.write_text((folder / "key.pub").read_text())
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.known_hosts = folder / "known_hosts"
        self.known_hosts.write_text(f"[127.0.0.1]:{self.port} {(folder / 'host_key.pub').read_text()}")
        (folder / "sshd_config").write_text(
            f"{settings}\nListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host_key\nPidFile none\n"
            f"AuthorizedKeysFile {self.authorized_keys}\nStrictModes no\nUsePAM no\nPasswordAuthentication no\n"
            f"KbdInteractiveAuthentication no\nPermitUserRC no\nSetEnv HOME={self.home}\n"
        )
        self.config = folder / "ssh_config"
        self.config.write_text(
            f"{client_settings}\nHost *\nHostName 127.0.0.1\nPort {self.port}\nUser {getpass.getuser()}\n"
            f"IdentityFile {folder}/key\nIdentitiesOnly yes\nIdentityAgent none\nStrictHostKeyChecking yes\n"
            f"UserKnownHostsFile {self.known_hosts}\nGlobalKnownHostsFile /dev/null\n"
            # The default is a post-quantum exchange that takes a tenth of a second.
            "KexAlgorithms curve25519-sha256\n"
        )
        self.ssh = shlex.join([need("ssh"), "-F", str(self.config)])
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        log = self.folder / "sshd.log"
        log.write_text("")
        self._daemon = psutil.Popen([need("sshd"), "-D", "-f", self.folder / "sshd_config", "-E", log])
        wait_for(lambda: "Server listening" in log.read_text())

    def stop(self):
        if self._daemon.poll() is None:
            self.cut()
            self._daemon.terminate()
            self._daemon.wait()

    def logins(self):
        return (self.folder / "sshd.log").read_text().count("Accepted publickey")

    def processes(self):
        """What the server runs for its clients."""
        return self._daemon.children(recursive=True)

    def clients(self):
        return [one for one in psutil.process_iter(["cmdline"]) if str(self.config) in (one.info["cmdline"] or ())]

    def cut(self):
        """Whether there was a connection to cut."""
        return self._signal_connections(signal.SIGKILL)

    def freeze(self):
        """Connections stay open and say nothing, and so do new ones."""
        self._daemon.suspend()
        self._signal_connections(signal.SIGSTOP)

    def accept_again(self):
        """The frozen connections stay frozen, as after a link that died without a word."""
        self._daemon.resume()

    def _signal_connections(self, number):
        signalled = False
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                if process.name().startswith("sshd"):
                    process.send_signal(number)
                    signalled = True
        return signalled


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def noise(seed, size):
    """Any byte at all, after a start that shows it to be a log."""
    return (b"a line of text\n" * 600 + random.Random(seed).randbytes(size))[:size]
