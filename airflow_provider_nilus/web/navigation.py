"""The two rows of links at the top of each page."""

from typing import NamedTuple


class Page(NamedTuple):
    label: str
    path: str

    def holds(self, path: str) -> bool:
        return path == self.path or path.startswith(f"{self.path}/")


class Section(NamedTuple):
    label: str
    pages: tuple[Page, ...]


def _section(label: str, pages: dict[str, str]) -> Section:
    return Section(label, tuple(Page(*page) for page in pages.items()))


SECTIONS = (
    _section("Sources", {"Overview": "/", "Runs": "/runs", "Publishing": "/publishing"}),
    _section("Browse", {"Tables": "/browse", "Tasks": "/tasks"}),
    _section("Changes", {"Feed": "/changes", "Events": "/events", "Migration check": "/impact"}),
    _section("Privacy", {"PII review": "/review", "Exposure": "/exposure"}),
    _section("Pipelines", {"Builder": "/builder", "Rules": "/rules"}),
    _section("Waste", {"Waste": "/waste"}),
    _section("API", {"API": "/docs"}),
)


def section_of(path: str) -> Section | None:
    return next((s for s in SECTIONS if any(page.holds(path) for page in s.pages)), None)
