"""Draws the core's figures with matplotlib. The core has chosen the limits, ticks and colours."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from linkfit import _core
from linkfit._frames import Columns

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch, PathPatch
    from matplotlib.path import Path
except ModuleNotFoundError as error:
    raise ImportError("Plots need matplotlib. Install it with: pip install matplotlib") from error

_STYLE: Any = {
    "text.parse_math": False,  # a $ in a column's name is a dollar
    "text.usetex": False,
    "font.size": 8,
    "axes.labelsize": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#ebebeb",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "legend.title_fontsize": 9,
}


def draw(result: _core.Result) -> Figure:
    """The figure that the tables of the question `plot` describe."""
    values, tables = result.values, result.tables
    columns = values["columns"]
    rows = -(-len(tables["panels"]["title"]) // columns)
    with pyplot.rc_context(_STYLE):
        figure = pyplot.figure(figsize=(values["width"], values["height"]), layout="constrained")
        for number, panel in enumerate(_rows(tables["panels"])):
            axes = figure.add_subplot(rows, columns, number + 1)
            _frame(axes, panel, _where(tables["ticks"], "panel", number))
        for number, layer in enumerate(_rows(tables["layers"])):
            marks = _where(tables["marks"], "layer", number)
            _paint(figure.axes[int(layer["panel"])], layer, marks)
        _add_legend(figure, values["legend"], tables["keys"])
        figure.supxlabel(values["caption"], x=0.01, ha="left", fontsize=7, color="#444444")
    return figure


def _rows(table: Columns) -> Iterator[dict[str, Any]]:
    return (dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True))


def _where(table: Columns, key: str, value: object) -> Columns:
    chosen = np.flatnonzero(np.asarray(table[key]) == value)
    return {
        name: [cells[row] for row in chosen] if isinstance(cells, list) else cells[chosen]
        for name, cells in table.items()
    }


def _frame(axes: Axes, panel: dict[str, Any], ticks: Columns) -> None:
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        own = _where(ticks, "axis", name)
        axis.set_ticks(own["at"], own["label"])
        axis.set_label_text(panel[f"{name}_label"])
    axes.set_title(panel["title"])
    axes.set_xlim(panel["x_low"], panel["x_high"])
    axes.set_ylim(panel["y_low"], panel["y_high"])
    axes.tick_params("x", labelrotation=90 * panel["upright"])


def _paint(axes: Axes, layer: dict[str, Any], marks: Columns) -> None:
    x, y, mark = marks["x"], marks["y"], layer["mark"]
    # With one zorder, the layers lie in the order in which they come.
    style = {"color": layer["colour"], "alpha": layer["opacity"], "zorder": 2}
    if mark == "points":
        axes.scatter(x, y, marks["size"] ** 2, marker="o", linewidths=0, **style)
    elif mark == "crosses":
        axes.scatter(x, y, marks["size"] ** 2, marker="x", linewidths=layer["size"] / 5, **style)
    elif mark == "labels":
        for own in _rows(marks):
            place = {"ha": "center", "va": "center", "clip_on": True, "size": own["size"]}
            axes.text(own["x"], own["y"], own["text"], **place, **style)
    elif mark == "areas":
        axes.add_artist(PathPatch(_outline(x, y), linewidth=0, snap=False, **style))
    else:
        axes.plot(x, y, "--" if mark == "dashes" else "-", linewidth=layer["size"], **style)


def _outline(x: Any, y: Any) -> Path:
    """All the polygons as one path, so that no seam shows where they meet."""
    drawn = np.isfinite(x) & np.isfinite(y)
    starts = np.r_[True, ~drawn[:-1]]
    codes = np.where(starts, Path.MOVETO, Path.LINETO)
    return Path(np.column_stack([x, y])[drawn], codes[drawn])


def _add_legend(figure: Figure, title: str, keys: Columns) -> None:
    if not keys["label"]:
        return
    swatches = [Patch(color=colour) for colour in keys["colour"]]
    blanks = [""] * len(swatches)  # matplotlib would hide a label that starts with _
    legend = figure.legend(
        swatches, blanks, title=title, loc="outside right center", alignment="left", handlelength=1
    )
    for text, label in zip(legend.get_texts(), keys["label"], strict=True):
        text.set_text(label)
