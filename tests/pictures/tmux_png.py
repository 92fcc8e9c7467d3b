"""Save a tmux pane, with its colours, as a PNG.

    python -m tests.pictures.tmux_png SOCKET_NAME TARGET OUT.png

Start the program with COLORTERM=truecolor to see full colour, and tmux with -u.
"""

import subprocess
import sys

from rich.ansi import AnsiDecoder
from rich.console import Console

from tests.pictures.raster import draw_screen


def capture(socket_name, target):
    def tmux(command, *arguments):
        call = ["tmux", "-u", "-L", socket_name, command, "-t", target, "-p", *arguments]
        return subprocess.run(call, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout

    decoder, console = AnsiDecoder(), Console()
    lines = tmux("capture-pane", "-e", "-N").removesuffix("\n").split("\n")
    rows = [list(decoder.decode_line(line).render(console)) for line in lines]
    return draw_screen(rows, int(tmux("display-message", "#{pane_width}")))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    capture(*sys.argv[1:3]).save(sys.argv[3])
