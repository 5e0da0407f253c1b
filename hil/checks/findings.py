"""One measured thing, held against its limit."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    name: str
    passed: bool | None  # None where it could not be measured, or is only for information
    detail: str

    @property
    def verdict(self) -> str:
        return {True: "pass", False: "FAIL", None: "note"}[self.passed]

    def __str__(self) -> str:
        return f"{self.verdict}  {self.name}: {self.detail}"


def all_pass(findings: Iterable[Finding]) -> bool:
    """Something was checked, and nothing failed."""
    return {finding.passed for finding in findings} - {None} == {True}
