"""Light Markdown for streamed text. Each line is styled alone, so a half-written one never changes those above."""

import re
from functools import lru_cache

from rich.style import Style

from perftui.ui.lines import Line, span, wrap
from perftui.ui.look import Look

FENCE = "```"

# Narrow on purpose: "a**2 + b**2", "*** ERROR ***" and "*.log" are a program's output, not emphasis.
_INLINE = re.compile(
    r"(?<![\w*])\*\*(?P<bold>[^\s*](?:[^*]{0,200}[^\s*])?)\*\*(?![\w*])"
    r"|(?<![\w*])\*(?P<italic>[^\W\d](?:[^*]{0,200}\w)?)\*(?![\w*])"
    r"|(?<!`)`(?P<code>[^`']{1,200})`(?!`)"
)
_HEADING = re.compile(r"#{1,6} (?=\S)")
_ITEM = re.compile(r" {0,8}(?:[-*+]|\d{1,3}[.)]) ")
_ITALIC = Style(italic=True)


@lru_cache(maxsize=512)
def prose_rows(text: str, width: int, look: Look, generated: bool, in_code: bool) -> list[Line]:
    """One line of output, wrapped. Only a model's text has headings, bullets and italics; do not change the result."""
    text = text.expandtabs()
    if generated and text.lstrip().startswith(FENCE):
        return wrap([span(text, look.muted)], width)
    if in_code:
        return wrap([span(text, look.ok)], width)
    if generated and (heading := _HEADING.match(text)):
        return wrap(_inline(text[heading.end() :], look.key, look, generated), width)
    if item := _ITEM.match(text):
        marker = re.sub("[-*+]", "•", item[0]) if generated else item[0]
        rest = _inline(text[item.end() :], look.text, look, generated)
        return wrap([span(marker, look.accent), *rest], width, indent=item.end())
    return wrap(_inline(text, look.text, look, generated), width)


def _inline(text: str, style: Style, look: Look, generated: bool) -> Line:
    styles = {"bold": look.key, "italic": style + _ITALIC, "code": look.ok}
    line, start = [], 0
    for found in _INLINE.finditer(text) if "*" in text or "`" in text else ():
        kind = found.lastgroup or ""
        if generated or kind == "bold":
            line += [span(text[start : found.start()], style), span(found[kind], styles[kind])]
            start = found.end()
    return [*line, span(text[start:], style)]
