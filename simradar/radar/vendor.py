"""The one place where a chip maker's knowledge plugs into a radar."""

from importlib import import_module
from typing import Any, Protocol

VENDOR = "simradar.ti.vendor"  # named, not imported: it builds on this package


class Vendor(Protocol):
    def presets(self) -> dict[str, dict[str, Any]]:
        """The settings of each radar that has a name."""

    def settings(self, text: str, name: str, source: object) -> dict[str, Any]:
        """The settings in a file of the vendor's own format."""

    def problems(self, radar: Any, sdk: str) -> list[str]:
        """Each limit of the device that the radar breaks."""


def vendor() -> Vendor:
    return import_module(VENDOR)
