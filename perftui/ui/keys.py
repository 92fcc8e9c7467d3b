"""Every key of the job's screen, once: the bindings, the help and the command palette are made from this."""

from typing import NamedTuple

from textual.binding import Binding, BindingType


class Key(NamedTuple):
    """`keys` are Textual's names; a row without them only describes keys that the panes handle."""

    shown: str
    does: str
    keys: str = ""
    action: str = ""


GROUPS = {
    "Panes": (
        Key("tab", "Next pane", "tab", "cycle(1)"),
        Key("⇧tab", "Previous pane", "shift+tab", "cycle(-1)"),
        Key("z", "Zoom the pane, or go back", "z", "zoom"),
        Key("l", "Raw log", "l", "open('log')"),
        Key("f", "Findings and notes", "f", "open('findings')"),
        Key("r", "Results of the run", "r", "open('results')"),
        Key("t", "Live threads", "t", "open('threads')"),
        Key("H", "Hide the pane", "H", "hide"),
        Key("U", "Unhide all panes", "U", "unhide"),
        Key("esc", "Back, then follow the newest run", "escape", "back"),
    ),
    "In a pane": (
        Key("↑↓ j k", "Move or scroll"),
        Key("←→", "Move, or change table"),
        Key("PgUp PgDn", "Scroll a page"),
        Key("Home End", "Top; end, and follow"),
        Key("enter", "Open, or show the cells"),
        Key("s S", "Sort column; reverse"),
        Key("/", "Search the grid, a table or the log", "slash", "search"),
        Key("n", "Next match", "n", "search_again(1)"),
        Key("N", "Previous match", "N", "search_again(-1)"),
    ),
    "Time": (
        Key("space", "Pause or play", "space", "pause"),
        Key("+", "Faster", "plus,equals_sign", "speed(1)"),
        Key("-", "Slower", "minus", "speed(-1)"),
        Key(",", "Step back", "comma", "step(-1)"),
        Key(".", "Step forward", "full_stop", "step(1)"),
        Key("<", "Seek back", "less_than_sign,shift+left", "skip(-1)"),
        Key(">", "Seek forward", "greater_than_sign,shift+right", "skip(1)"),
        Key("[", "Jump to the previous run", "left_square_bracket", "jump('run', -1)"),
        Key("]", "Jump to the next run", "right_square_bracket", "jump('run', 1)"),
        Key("{", "Jump to the previous finding", "left_curly_bracket", "jump('finding', -1)"),
        Key("}", "Jump to the next finding", "right_curly_bracket", "jump('finding', 1)"),
        Key("g", "Go to the start", "g", "edge(-1)"),
        Key("G", "Go to the end, or to now", "G", "edge(1)"),
    ),
    "Job": (
        Key("c", "Copy a report path or command", "c", "copy"),
        Key("m", "Mark a run; compare with the mark", "m", "mark"),
        Key("x", "Export the report with nsys", "x", "export"),
        Key("a", "Log in again", "a", "log_in"),
        Key("w", "Next tab", "w", "app.turn_tab(1)"),
        Key("W", "Previous tab", "W", "app.turn_tab(-1)"),
        Key("1-9", "That tab"),
    ),
    "perftui": (
        Key("?", "Help", "question_mark,f1", "help"),
        Key(":", "Command palette", "colon", "app.command_palette"),
        Key("T", "Switch between dark and light", "T", "app.switch_theme"),
        Key("^S", "Save the screen as SVG", "ctrl+s", "save"),
        Key("^L", "Redraw", "ctrl+l", "redraw"),
        Key("^Z", "Suspend"),
        Key("q ^C", "Quit", "q,f10", "app.leave"),
    ),
}

COMMANDS = tuple(key for group in GROUPS.values() for key in group if key.action)


def bindings() -> list[BindingType]:
    """They take priority so that keys typed ahead act in order. Escape goes to the pane first."""
    tabs = [Binding(str(number), f"app.open_tab({number - 1})", priority=True) for number in range(1, 10)]
    return [*(Binding(key.keys, key.action, priority=key.keys != "escape") for key in COMMANDS), *tabs]
