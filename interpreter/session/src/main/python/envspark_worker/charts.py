"""plotly's figures as HTML, for Zeppelin."""
from __future__ import annotations

import base64
import functools
import gzip
import json
import uuid
from typing import Any

from .channel import Message

PLOTLY = "application/vnd.plotly.v1+json"

LIBRARY = """<script>
if (!window.Plotly) {
  const bytes = Uint8Array.from(atob("%s"), letter => letter.charCodeAt(0));
  new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text()
    .then(code => window.Plotly || new Function("define", "module", code).call(window));
}
</script>"""

FIGURE = """<div id="%(id)s" style="min-height:450px"></div><script>
(function draw() {
  const place = document.getElementById("%(id)s"), figure = %(figure)s;
  if (!window.Plotly) return setTimeout(draw, 100);
  Plotly.newPlot(place, {...figure, config: {responsive: true, ...figure.config}});
})();
</script>"""


class Charts:
    """plotly's own renderers need the internet, or put its library into one cell's output for all
    cells, where the next run of that cell loses it. Here each cell that draws has a copy."""

    def __init__(self) -> None:
        self._has_library = False

    def start_over(self, *_: Any) -> None:
        self._has_library = False

    def with_html(self, data: Message) -> Message:
        if PLOTLY not in data or "text/html" in data:
            return data
        html = "" if self._has_library else LIBRARY % packed_library()
        self._has_library = True
        return {"text/html": html + FIGURE % {
            "id": uuid.uuid4(), "figure": json.dumps(data[PLOTLY]).replace("<", "\\u003c")}}


@functools.cache
def packed_library() -> str:
    from plotly.offline import get_plotlyjs
    return base64.b64encode(gzip.compress(get_plotlyjs().encode(), 6)).decode()
