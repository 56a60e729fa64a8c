"""Where this copy of opgen came from."""

import json
import os
from importlib import metadata
from urllib.parse import unquote, urlsplit

from opgen.project import PACKAGE_FOLDER


def reference_to_opgen() -> str:
    """A URL from which pip can get this copy of opgen; empty if none is known.

    A bare `opgen` would be looked up on PyPI, where the name is not ours.
    """
    if not (PACKAGE_FOLDER / "ops").is_dir():
        return PACKAGE_FOLDER.parent.as_uri()
    installed = metadata.distributions(name="opgen", path=[str(PACKAGE_FOLDER.parent)])
    record = next((found.read_text("direct_url.json") for found in installed), None)
    origin = json.loads(record or "{}")
    url = str(origin.get("url", ""))
    if url.startswith("file:") and not os.path.exists(unquote(urlsplit(url).path)):
        return ""
    if control := origin.get("vcs_info"):
        # Older versions of pip refuse a repository's URL that has no host.
        url = url.replace("file:///", "file://localhost/", 1)
        url = f"{control['vcs']}+{url}@{control['commit_id']}"
    return url + (f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else "")
