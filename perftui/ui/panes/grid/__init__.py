"""The core-binding grid on the screen. What it draws is worked out in perftui/report/grid/."""

from perftui.ui.panes.grid.pane import GridPane

__all__ = ["GridPane"]
