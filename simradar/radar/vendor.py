"""The one place where a chip maker's knowledge plugs into a radar."""

from importlib import import_module
from typing import Any, Protocol

VENDOR = "simradar.ti.vendor"  # named, not imported: it builds on this package


class Vendor(Protocol):
    def preset_names(self) -> list[str]:
        """The radars that have a name."""

    def preset(self, name: str) -> dict[str, Any]:
        """The settings of one of them."""

    def settings(self, text: str, name: str, source: object, board: str | None) -> dict[str, Any]:
        """The settings in a file of the vendor's own format."""

    def confirm_board(self, radar: Any, board: str) -> None:
        """Refuse a radar that is on another board."""

    def problems(self, radar: Any, sdk: str | None) -> list[str]:
        """Each limit of the device that the radar breaks."""


def vendor() -> Vendor:
    return import_module(VENDOR)
