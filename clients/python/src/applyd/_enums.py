"""The base of the enums that mirror the API's."""

from enum import Enum

from typing_extensions import Self


class OpenEnum(Enum):
    """Has the API's numbers for values. One that only a newer server knows reads as UNKNOWN, which is 0."""

    @classmethod
    def _missing_(cls, value: object) -> Self:
        return cls(0)

    def __repr__(self) -> str:
        return str(self)
