"""Reading YAML that is not validated yet, and so may have any shape."""

from typing import Any

from airflow_provider_nilus.resource.problems import KeyPath


def has_key(data: Any, key: str | int) -> bool:
    if isinstance(data, list):
        return isinstance(key, int) and 0 <= key < len(data)
    return isinstance(data, dict) and key in data


def value_at(data: Any, keys: KeyPath) -> Any:
    """
    >>> value_at({"a": ["b"]}, ("a", 0)), value_at({"a": ["b"]}, ("a", "b"))
    ('b', None)
    """
    for key in keys:
        if not has_key(data, key):
            return None
        data = data[key]
    return data
