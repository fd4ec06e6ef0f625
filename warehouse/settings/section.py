"""What every section of `gridvitals.toml` shares."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from warehouse.errors import suggestion


class Section(BaseModel):
    """A group of settings. The docstring under a field is its entry in the docs."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, given: Any) -> Any:
        if isinstance(given, dict):
            for name in sorted(given.keys() - cls.model_fields.keys()):
                raise ValueError(f'unknown setting "{name}".{suggestion(name, cls.model_fields)}')
        return given
