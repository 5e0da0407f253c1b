"""What a radar is: chirps, antennas, receiver and detection settings."""

from simradar.radar.model import Radar

__all__ = ["Radar"]
