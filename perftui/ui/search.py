"""One search for the whole screen: it tries the pane in use, then the grid, then the log."""

from collections.abc import Callable

from perftui.ui.board import Board


class Search:
    def __init__(self, board: Board, reveal: Callable[[str], None], say: Callable[[str], None]) -> None:
        self._board, self._reveal, self._say = board, reveal, say
        self._query = ""

    def begin(self, query: str) -> None:
        """An empty query repeats the last, as in less."""
        self._query = query or self._query
        self.again(1)

    def again(self, direction: int) -> None:
        board, query = self._board, self._query
        if not query:
            self._say("Nothing to search for yet: press /")
            return
        focused = board.focused
        if focused != "log":
            find = getattr(board.pane(focused), "find", None) if focused and focused != "cores" else None
            if find and find(query, direction):
                return
            if board.has_grid and board.grid.find(query, direction):
                self._reveal("cores")
                return
        board.log.search(query, direction, found=lambda: self._reveal("log"))
