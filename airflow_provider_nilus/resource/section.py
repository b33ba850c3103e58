"""What every part of a pipeline file or a project file has in common."""

from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.alias_generators import to_camel


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", alias_generator=to_camel, hide_input_in_errors=True
    )

    @classmethod
    @cache
    def file_keys(cls) -> tuple[str, ...]:
        return tuple(field.alias or name for name, field in cls.model_fields.items())

    @model_validator(mode="before")
    @classmethod
    def _leave_out_empty_keys(cls, data: Any) -> Any:
        if isinstance(data, dict) and None in data.values():
            known = cls.file_keys()
            return {k: v for k, v in data.items() if v is not None or k not in known}
        return data

    def as_mapping(self) -> dict[str, Any]:
        """Plain JSON values, under the keys that a file would use."""
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
