"""A report as one HTML page that needs no other file."""

import base64
import shlex
from collections.abc import Sequence

from opgen import rendering
from opgen.testing.conformance.destinations import CREATOR
from opgen.testing.conformance.options import option_words
from opgen.testing.conformance.report import FAMILY_HEADINGS, HEADINGS, Report
from opgen.testing.devices.profile import CHOICES
from opgen.version import __version__


def render_page(report: Report, pictures: Sequence[tuple[str, bytes]] | None) -> bytes:
    """`pictures` has a title and a PNG for each plot, or is None if none could be drawn."""
    options, profile = report.options, report.options.profile
    words = [word for dtype in options.dtypes for word in ("--dtype", dtype.name)]
    words += ["--max-size", str(options.max_size)] * (options.max_size is not None)
    words += ["--case", options.case] * bool(options.case)
    settings = {
        "opgen": __version__,
        "options": shlex.join(words + option_words(options)) or "none",
        "profile": profile.name,
        **{key: getattr(profile, key) for key in CHOICES},
        "sizes": "; ".join(profile.sizes) or "any",
    }
    text = rendering.render(
        "conformance.html.j2",
        creator=CREATOR,
        report=report,
        numbers={*HEADINGS[2:-1], *FAMILY_HEADINGS[1:]},
        pictures=pictures and [(title, base64.b64encode(png).decode()) for title, png in pictures],
        settings=settings,
    )
    return text.encode(errors="backslashreplace")
