"""The command palette's entries: every command that has a key, by name."""

from functools import partial

from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from perftui.ui.keys import COMMANDS, Key


class Commands(Provider):
    async def discover(self) -> Hits:
        for key in COMMANDS:
            yield DiscoveryHit(_row(Content(key.does), key), partial(self._run, key), text=key.does)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for key in COMMANDS:
            if score := matcher.match(key.does):
                yield Hit(score, _row(matcher.highlight(key.does), key), partial(self._run, key), text=key.does)

    async def _run(self, key: Key) -> None:
        await self.app.run_action(key.action, self.screen)


def _row(name: Content, key: Key) -> Content:
    return Content.assemble((key.shown.ljust(7), "bold $accent"), name)
