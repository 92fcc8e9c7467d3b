"""Replay the bundled sample: a 192-core MAQAO run, then a series of nsys runs, one of them badly pinned.

examples:
  perftui demo --speed 2
"""

import argparse
from pathlib import Path

from perftui.cli.options import add_screen_options, add_source_options, add_speed_option
from perftui.cli.replay import play
from perftui.sources.file import FileSource

SAMPLE = Path(__file__).parent.parent / "sample" / "demo.log"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_speed_option(parser)
    add_source_options(parser)
    add_screen_options(parser)


def execute(args: argparse.Namespace) -> int:
    source = FileSource(str(SAMPLE), follow=False)
    source.label = "demo (made-up sample)"
    return play(source, args)
