"""A pytest plugin that keeps a failing run of op tests to a screen or two.

One fault fails dozens of groups. Only the first are shown, unless pytest is given -v; reports
such as --junitxml still have them all. PYTEST_DONT_REWRITE
"""

from collections.abc import Generator
from typing import Any

import pytest

_SHOWN = 3
_FAILURES = pytest.StashKey[int]()
_OURS, _NOTE = "opgen", "opgen cases judged"  # a mark on a report, and a section of one


def install(config: pytest.Config) -> None:
    plugins = config.pluginmanager
    if not plugins.has_plugin(__name__):
        plugins.import_plugin(__name__)


def note(request: pytest.FixtureRequest, text: str) -> None:
    """Has a line shown at the end of the run."""
    request.node.add_report_section("call", _NOTE, text)


def _is_ours(item: pytest.Item) -> bool:
    function = getattr(item, "function", None)
    home = getattr(function, "__globals__", {})
    is_generated = type(home.get("suite")).__module__ == "opgen.testing.suite"
    return is_generated or home.get("__name__") == "opgen.conformance"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and call.excinfo and _is_ours(item):
        setattr(report, _OURS, True)
        if call.excinfo.errisinstance(AssertionError):  # the test's own source says nothing
            report.longrepr = str(call.excinfo.value)
        stash = item.config.stash
        stash[_FAILURES] = stash.get(_FAILURES, 0) + 1
        # With pytest-xdist, the process that prints has not loaded this plugin.
        is_worker = hasattr(item.config, "workerinput")
        if is_worker and stash[_FAILURES] > 1 and item.config.get_verbosity() < 1:
            report.longrepr = "; ".join(map(str.strip, str(call.excinfo.value).splitlines()[:3:2]))
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter: Any) -> Generator[None, None, None]:
    stats = terminalreporter.stats
    failed = stats.get("failed", [])
    ours = [report for report in failed if getattr(report, _OURS, False)]
    hidden = set(map(id, ours[_SHOWN:])) if terminalreporter.verbosity < 1 else set()
    if hidden:
        stats["failed"] = [report for report in failed if id(report) not in hidden]
    try:
        yield
    finally:
        if hidden:
            stats["failed"] = failed
    if hidden:
        terminalreporter.line(f"and {len(hidden)} more like these; -v or --junitxml shows them all")
    for report in stats.get("passed", []):
        for title, text in report.sections:
            if _NOTE in title:
                terminalreporter.line(text)
