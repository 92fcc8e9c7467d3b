"""Print a completion script for bash, zsh or fish.

examples:
  eval "$(perftui completion bash)"    in ~/.bashrc
  source <(perftui completion zsh)     in ~/.zshrc, after compinit
  perftui completion fish | source     in ~/.config/fish/config.fish
"""

import argparse
import shlex
from typing import NamedTuple

from perftui.cli.arguments import COMMANDS, command_parser


class _Option(NamedTuple):
    flag: str
    help: str
    takes_value: bool
    choices: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def execute(args: argparse.Namespace) -> int:
    options = {name: _options(name) for name in COMMANDS}
    print({"bash": _bash, "zsh": _zsh, "fish": _fish}[args.shell](options))
    return 0


def _options(command: str) -> list[_Option]:
    return [
        _Option(flag, (action.help or "").replace("%%", "%"), action.nargs != 0, " ".join(action.choices or ()))
        for action in command_parser(command)[1]._actions
        for flag in action.option_strings
        if flag.startswith("--")
    ]


def _word_cases(options: dict[str, list[_Option]]) -> str:
    """A `case` that sets `offered` from `command`, `previous` and `current`, for bash and zsh alike."""
    cases = [
        f"    {name}:{option.flag}:*) offered='{option.choices}' ;;"
        for name in options
        for option in options[name]
        if option.choices
    ]
    cases += [f"    {name}:*:-*) offered='{' '.join(o.flag for o in options[name])}' ;;" for name in options]
    return "\n".join(
        [
            f"  case $command in {'|'.join(options)}) ;; *) command=watch ;; esac",
            '  case "$command:$previous:$current" in',
            *cases,
            "    completion:*) offered='bash zsh fish' ;;",
            "  esac",
        ]
    )


def _bash(options: dict[str, list[_Option]]) -> str:
    return f"""\
_perftui() {{
  local command=${{COMP_WORDS[1]}} previous=${{COMP_WORDS[COMP_CWORD-1]}} current=${{COMP_WORDS[COMP_CWORD]}} offered=
  [[ $current == = ]] && current=
  [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD-2]}}
{_word_cases(options)}
  COMPREPLY=()
  if [[ $COMP_CWORD == 1 && $current != -* ]]; then
    offered='{" ".join(options)}'
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -f -- "$current")
  fi
  COMPREPLY+=($(compgen -W "$offered" -- "$current"))
}}
complete -o default -F _perftui perftui"""


def _zsh(options: dict[str, list[_Option]]) -> str:
    return f"""\
#compdef perftui
_perftui() {{
  local command=${{words[2]}} previous=${{words[CURRENT-1]}} current=${{words[CURRENT]}} offered=
  if [[ $current == --*=* ]]; then
    previous=${{current%%=*}} current=${{current#*=}}
    compset -P 1 '*='
  fi
{_word_cases(options)}
  if [[ -n $offered ]]; then
    compadd -- ${{=offered}}
  else
    (( CURRENT == 2 )) && compadd -- {" ".join(options)}
    _files
  fi
}}
if [[ $funcstack[1] == _perftui ]]; then _perftui "$@"; else compdef _perftui perftui; fi"""


def _fish(options: dict[str, list[_Option]]) -> str:
    lines = [
        f"complete -c perftui -n __fish_use_subcommand -a {name} -d {shlex.quote(COMMANDS[name])}" for name in options
    ]
    for name, flags in options.items():
        others = " ".join(other for other in options if other != name)
        when = f"not __fish_seen_subcommand_from {others}" if name == "watch" else f"__fish_seen_subcommand_from {name}"
        for option in flags:
            value = f" -x -a '{option.choices}'" if option.choices else " -r" if option.takes_value else ""
            lines.append(f"complete -c perftui -n '{when}' -l {option.flag[2:]}{value} -d {shlex.quote(option.help)}")
    lines.append("complete -c perftui -n '__fish_seen_subcommand_from completion' -x -a 'bash zsh fish'")
    return "\n".join(lines)
