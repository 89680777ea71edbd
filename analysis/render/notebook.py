"""Charts that a notebook displays by itself, with no need for pyplot."""

import base64
import io
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure as Canvas

_TRUE_TYPE: Any = {"pdf.fonttype": 42, "ps.fonttype": 42, "pdf.use14corefonts": False}
_SCREEN_DPI, _SHARPNESS = 110, 2


class Chart(Canvas):
    """A matplotlib figure that is saved with TrueType fonts. Publishers refuse its usual Type 3."""

    def savefig(self, *arguments: Any, **keywords: Any) -> None:
        with matplotlib.rc_context(_TRUE_TYPE):
            super().savefig(*arguments, **keywords)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        png = io.BytesIO()
        self.savefig(png, format="png", dpi=_SCREEN_DPI * _SHARPNESS)
        return png.getvalue(), {"width": round(self.get_figwidth() * _SCREEN_DPI)}


class Charts(dict[str, Canvas]):
    """A report's charts by name. A notebook shows each under its name."""

    def _repr_html_(self) -> str:
        shown = Markup('<p><code>{}</code></p><img width="{}" src="data:image/png;base64,{}">')
        images = {name: each._repr_png_() for name, each in self.items() if isinstance(each, Chart)}
        return "".join(
            shown.format(name, size["width"], base64.b64encode(png).decode())
            for name, (png, size) in images.items()
        )
