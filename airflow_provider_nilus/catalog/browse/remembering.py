"""Keep the answers that take a pass over the whole catalog, for as long as they are right."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar

from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.model.viewer import Viewer

P = ParamSpec("P")
T = TypeVar("T")
_Question: TypeAlias = Callable[Concatenate[View, P], T]
_Rights = dict[tuple[str, str | None], bool]  # by a right's name and a DAG


@dataclass(frozen=True)
class _Kept:
    as_of: Hashable
    rights: _Rights  # all that the answer depends on, besides the readable DAGs
    answer: Any

    def suits(self, viewer: Viewer) -> bool:
        return all(getattr(viewer, right)(dag) == had for (right, dag), had in self.rights.items())


def remembered(most: int) -> Callable[[_Question[P, T]], _Question[P, T]]:
    """An answer is given again only on the same UTC day, from the very same state of the catalog,
    and to a viewer with the same rights. Callers share it, so they must not change it.
    """

    def decorate(question: _Question[P, T]) -> _Question[P, T]:
        @lru_cache(most)
        def place_for(*_key: Hashable) -> list[_Kept | None]:
            return [None]

        @wraps(question)
        def ask(view: View, /, *arguments: P.args, **named: P.kwargs) -> T:
            if view.state is None:
                return question(view, *arguments, **named)
            place = place_for(view.viewer.readable_dags, arguments, *named.items())
            kept, as_of = place[0], (view.state, datetime.now(UTC).date())
            if kept is None or kept.as_of != as_of or not kept.suits(view.viewer):
                rights: _Rights = {}
                watched = replace(view, viewer=_noting(view.viewer, rights))
                kept = place[0] = _Kept(as_of, rights, question(watched, *arguments, **named))
            answer: T = kept.answer
            return answer

        return ask

    return decorate


def _noting(viewer: Viewer, rights: _Rights) -> Viewer:
    """The same viewer without a name, which notes each right that it is asked about."""

    def noted(right: str) -> Callable[[str | None], bool]:
        return lambda dag: rights.setdefault((right, dag), getattr(viewer, right)(dag))

    return Viewer(
        "", viewer.readable_dags, noted("may_edit"), noted("may_audit"), noted("may_read_code")
    )
