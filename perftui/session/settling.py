"""While following, a placement error counts only once it has stood for a while: its lines may still be arriving."""

from collections.abc import Sequence

from perftui.model.findings import Finding

_STAND_SECONDS = 2.0


class Settling:
    def __init__(self) -> None:
        self._since: dict[tuple[int, str, str], float] = {}
        # When a finding that is held back will count.
        self.due: float | None = None

    def settled(
        self, findings: Sequence[Finding], run: int | None, last_output: float | None, now: float
    ) -> list[Finding]:
        """`run` is the number of the run that is still going on, if any."""
        # A fault in output that has long been there has stood long enough. A few seconds may be a skewed clock.
        seen = last_output if last_output is not None and now - last_output > 30 else now
        doubtful = (finding for finding in findings if finding.transient and finding.run == run)
        self._since = {finding.key: self._since.get(finding.key, seen) for finding in doubtful}
        waiting = {key: since + _STAND_SECONDS for key, since in self._since.items() if now < since + _STAND_SECONDS}
        self.due = min(waiting.values(), default=None)
        return [finding for finding in findings if finding.key not in waiting]
