"""The Jinja templates are found and rendered here."""

from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from reviewbot.model.ids import short_name
from reviewbot.report import brief, diffs, escaping, wording

_PACKAGE = Path(__file__).parent.parent


def render(name: str, /, **values: object) -> str:
    """Render a template. One named `*.html.j2` escapes its values; any other must use a filter from `escaping`."""
    return _environment().get_template(name).render(values)


@cache
def _environment() -> jinja2.Environment:
    in_wheel, in_checkout = _PACKAGE / "templates", _PACKAGE.parent / "templates"
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(in_wheel if in_wheel.is_dir() else in_checkout),
        autoescape=jinja2.select_autoescape(["html.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(brief=brief, diffs=diffs, wording=wording, short_name=short_name)
    environment.filters.update(
        cut=escaping.cut,
        prose=escaping.markdown_prose,
        code=escaping.markdown_code,
        cell=escaping.markdown_cell,
        fence=escaping.markdown_fence,
        html_prose=lambda sentence: Markup(escaping.html_prose(sentence)),
    )
    return environment
