"""Which keys the footer offers, the most useful first, since a narrow one shows only the first few."""

from perftui.ui.board import Board
from perftui.ui.frame.footer import Hint
from perftui.ui.tab import Tab

_BY_PANE = {
    "runs": (Hint("s", "sort"), Hint("m", "compare", "mark")),
    "findings": (Hint("enter", "cells"), Hint("l", "log line", "open('log')")),
    "log": (Hint("n", "next", "search_again(1)"), Hint("G", "follow", "edge(1)")),
    "threads": (Hint("enter", "show in grid"),),
}


def hints_for(tab: Tab, board: Board, tabs: int) -> list[Hint]:
    view, run, zoomed = tab.view, tab.run, board.zoomed
    playhead = view.playhead
    pause = Hint("space", "play" if playhead and playhead.paused else "pause", "pause")
    played_out = playhead and playhead.at_end and not playhead.paused and view.status.state == "ended"
    has_results = bool(run and (run.hotspots or run.transfers or run.result_notes or tab.session.can_export(run)))
    pages = {"findings": view.findings or view.notes, "results": has_results, "threads": view.samples, "log": True}
    # An empty pane has no row for its keys to act on, and a lone run none to compare with.
    usable = {**pages, "runs": len(view.job.runs) > 1}
    offers = [
        (True, Hint("q", "quit", "app.leave")),
        (True, Hint("?", "help", "help")),
        (view.status.state == "needs-login", Hint("a", "log in", "log_in")),
        (zoomed, Hint("esc", "back", "back")),
        (tab.picked and not zoomed, Hint("esc", "newest run", "back")),
        (playhead and not played_out, pause),
        (played_out and not zoomed, Hint("g", "play again", "edge(-1)")),
        (playhead and not zoomed, Hint("< >", "seek", "skip(1)")),
        (playhead and not zoomed, Hint("- +", "speed", "speed(1)")),
        (tabs > 1, Hint("w", "next tab", "app.turn_tab(1)")),
        (board.hidden and not zoomed, Hint("U", "unhide", "unhide")),
        *((usable[zoomed or ""], hint) for hint in _BY_PANE.get(zoomed or "", ())),
        (True, Hint("/", "search", "search")),
        *(
            (has and name != zoomed and (name, zoomed) != ("log", "findings"), Hint(name[0], name, f"open('{name}')"))
            for name, has in pages.items()
        ),
        (not zoomed, Hint("tab", "pane", "cycle(1)")),
        (not zoomed, Hint("z", "zoom", "zoom")),
        (run and (run.commands or run.artifacts), Hint("c", "copy", "copy")),
        *((not zoomed and usable["runs"], hint) for hint in _BY_PANE["runs"] if board.focused == "runs"),
        (not (playhead or zoomed in ("log", "text")) and view.status.state not in ("ended", "failed"), pause),
        (playhead and len(view.job.runs) > 1, Hint("[ ]", "run", "jump('run', 1)")),
        (playhead, Hint(", .", "step", "step(1)")),
        (True, Hint(":", "commands", "app.palette")),
    ]
    return [hint for offered, hint in offers if offered]
