"""Self-contained HTML pages: templates, with figures embedded."""

import base64
import io
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rcParams
from matplotlib.figure import Figure

from simradar.files import check_ours, write_text

rcParams["text.parse_math"] = False  # a label with dollar signs stays text

OUR_STYLE = b"color: #1c2430; max-width: 1100px"  # in base.html, and so in every page of every release
SOURCE_COLOURS = {"real": "#d55e00", "synthetic": "#0072b2", "emulated": "#009e73", "mixed": "#7b3294"}


def new_figure(width_in: float = 10, height_in: float = 3.2) -> Figure:
    return Figure(figsize=(width_in, height_in), dpi=110, layout="constrained")


def data_url(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", pil_kwargs={"compress_level": 3})
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def write_page(path: Path, template: str, **context: Any) -> Path:
    """Fill a template from `report/templates`. Text is escaped; `figure | data_url` embeds a figure."""
    check_ours(path, OUR_STYLE)
    environment = Environment(
        loader=PackageLoader("simradar.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["data_url"] = data_url
    write_text(path, environment.get_template(template).render(context))
    return path
