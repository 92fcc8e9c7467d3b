import subprocess
import sys

import pytest

import perftui as api
from perftui.cli.arguments import COMMANDS
from tests.support import DEMO, need, perftui
from tests.terminal import Terminal


def test_version_and_help():
    assert perftui("--version").stdout == f"perftui {api.__version__}\n"
    assert all(f"\n  {name} " in perftui("--help").stdout for name in COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_with_examples(name):
    assert "examples:" in perftui(name, "--help").stdout.lower()


@pytest.mark.parametrize("arguments", [["--help"], ["check", DEMO], ["report", DEMO], ["diff", DEMO, DEMO]])
def test_commands_without_a_screen_import_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "perftui", *arguments]
    imported = {
        line.split("|")[-1].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.split("\n")
    }
    assert "perftui.cli" in imported
    assert not imported & {"textual", "rich", "psutil", "watchdog", "hyperscan"}


COMPLETE = {
    "bash": 'eval "$SCRIPT"; COMP_WORDS=($LINE); '
    'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _perftui; echo "${COMPREPLY[@]}"',
    "zsh": 'compdef() { : }; _files() { : }; compadd() { print -- ${(M)@:#$words[-1]*} }; eval "$SCRIPT"; '
    "words=(${=LINE}); CURRENT=$#words; _perftui",
    "fish": "echo $SCRIPT | source; complete -C $LINE | cut -f1",
}


@pytest.mark.parametrize("shell", COMPLETE)
def test_completion(tmp_path, shell):
    env = {"SCRIPT": perftui("completion", shell).stdout, "HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    wanted = {"perftui chec": "check", "perftui check --fail": "--fail-on", "perftui report --format js": "json"}
    for line, word in {**wanted, "perftui job.log --no-m": "--no-mouse"}.items():
        command = [need(shell), "-c", COMPLETE[shell]]
        done = subprocess.run(command, env={**env, "LINE": line}, cwd=tmp_path, capture_output=True, text=True)
        assert done.stdout.split() == [word]


@pytest.mark.parametrize(
    ("shell", "flag", "setup"), [("bash", "--norc", ""), ("zsh", "-f", "autoload compinit; compinit -uD; ")]
)
def test_completion_after_an_equals_sign(tmp_path, shell, flag, setup):
    (tmp_path / "job.log").touch()
    (tmp_path / "script").write_text(perftui("completion", shell).stdout)
    with Terminal([need(shell), flag], env={"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}, cwd=tmp_path) as terminal:
        terminal.send(f"{setup}source ./script; echo $((6 * 7))\n")
        terminal.wait("42")
        terminal.send("perftui report --format=j\t")
        terminal.wait("--format=json")
