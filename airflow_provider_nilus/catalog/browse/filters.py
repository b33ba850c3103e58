"""The optional filters of a list."""

from typing import Any

import sqlalchemy as sa


def matching(*filters: tuple[sa.ColumnElement[Any], object]) -> list[sa.ColumnElement[bool]]:
    """Each field must have its value, unless that is None."""
    return [field == value for field, value in filters if value is not None]
