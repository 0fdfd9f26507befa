"""What a policy's `read` says of how to read files."""

from typing import Any, Self

from pydantic import ConfigDict, Field, FiniteFloat, model_validator

from oloproof_core._util.model import Model
from oloproof_core.errors import quote_name
from oloproof_core.policy.rule import Name
from oloproof_core.scores.imported import FreeText


class ReadSettings(Model):
    """The options for reading files, so that a command need not repeat them."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    case_id: Name | None = None
    metrics: tuple[Name, ...] = ()
    scales: dict[Name, tuple[FiniteFloat, FiniteFloat]] = Field(default_factory=dict)
    amounts: tuple[Name, ...] = ()
    tags: tuple[Name, ...] = ()
    system: Name | None = None
    repeat: Name | None = None
    cluster: Name | None = None
    sheet: Name | None = None
    judge: Name | None = None
    free_text: FreeText | None = None

    @model_validator(mode="after")
    def _scales_rise(self) -> Self:
        for name, (low, high) in self.scales.items():
            if low >= high:
                raise ValueError(f"write the scale of {quote_name(name)} with its low end first")
        return self

    @property
    def stated(self) -> dict[str, Any]:
        """The options that it gives, by their names in `ImportOptions`."""
        return {key: value for key, value in self if value}
