"""The options for matplotlib that Zeppelin's z has, on IPython's inline plots."""
from __future__ import annotations

import base64
import html
import io
import sys
from typing import Any

from IPython import get_ipython
from IPython.display import HTML, display

from .channel import EnvsparkError

FORMATS = {"png": "image/png", "jpg": "image/jpeg", "svg": "image/svg+xml"}


def configure(width: int | None = None, height: int | None = None, dpi: int | None = None,
              fontsize: int | None = None, *, close: bool | None = None,
              interactive: bool | None = None, format: str | None = None, angular: bool = False,
              fmt: str | None = None, **unknown: Any) -> None:
    """Sets the size of plots in pixels, their format, whether they are closed once they are shown,
    and whether they are shown without a call of show()."""
    refuse_unknown("z.configure_mpl", unknown,
                   "width, height, dpi, fontsize, close, interactive and format")
    if angular:
        print("envspark: angular=True does not redraw a plot in its first paragraph. With "
              "close=False, each later paragraph shows it again.", file=sys.stderr)
    format = format or fmt  # Zeppelin's own tutorial spells it both ways.
    if format is not None:
        check_format(format)
    import matplotlib
    # Loading the backend resets some of these, so it comes first.
    from matplotlib_inline import backend_inline
    dpi = dpi or matplotlib.rcParams["figure.dpi"]
    old_width, old_height = matplotlib.rcParams["figure.figsize"]
    matplotlib.rcParams.update({
        "figure.dpi": dpi, "font.size": fontsize or matplotlib.rcParams["font.size"],
        "figure.figsize": (width / dpi if width else old_width,
                           height / dpi if height else old_height)})
    if close is not None:
        backend_inline.InlineBackend.instance().close_figures = bool(close)
        get_ipython().events.register("pre_execute", queue_open_figures)
    if interactive is not None:
        matplotlib.interactive(interactive)
    if format is not None:
        backend_inline.InlineBackend.instance().figure_formats = {format}
        backend_inline.set_matplotlib_formats(format)


def queue_open_figures() -> None:
    """Zeppelin shows every open figure when a paragraph ends, and IPython only the new ones."""
    from matplotlib import pyplot
    from matplotlib._pylab_helpers import Gcf
    from matplotlib_inline.backend_inline import InlineBackend, show as inline
    if pyplot.isinteractive() and not InlineBackend.instance().close_figures:
        inline._to_draw = [manager.canvas.figure for manager in Gcf.get_all_fig_managers()]
        inline._draw_called = True


def show(fmt: str | None = None, width: str | None = None, height: str | None = None,
         **unknown: Any) -> None:
    """Shows pyplot's figures. The sizes are CSS lengths, such as '400px'."""
    refuse_unknown("z.show(pyplot)", unknown, "fmt, width and height")
    from matplotlib import pyplot
    if fmt is None and width is None and height is None:
        pyplot.show()
        return
    from matplotlib_inline import backend_inline
    fmt = fmt or "png"
    check_format(fmt)
    style = html.escape(f"width:{length(width)};height:{length(height)}")
    for number in pyplot.get_fignums():
        image = io.BytesIO()
        pyplot.figure(number).savefig(image, format=fmt)
        data = base64.b64encode(image.getvalue()).decode()
        display(HTML(f'<img style="{style}" src="data:{FORMATS[fmt]};base64,{data}">'))
    # Otherwise they would be shown again when the cell ends.
    backend_inline.show._to_draw = []
    if backend_inline.InlineBackend.instance().close_figures:
        pyplot.close("all")


def length(size: Any) -> str:
    return f"{size}px" if isinstance(size, (int, float)) else str(size or "auto")


def check_format(name: str) -> None:
    if name not in FORMATS:
        raise EnvsparkError(f"A plot cannot be shown as {name!r}. Use 'png', 'jpg' or 'svg'.")


def refuse_unknown(method: str, unknown: dict[str, Any], known: str) -> None:
    if unknown:
        raise EnvsparkError(f"{method} has no option {', '.join(unknown)}. It takes {known}.")
