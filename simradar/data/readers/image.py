"""A colour-mapped picture of a spectrogram, back to dB."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from simradar.data.options import ImportOptions, Note
from simradar.data.recording import Recording
from simradar.errors import InputError
from simradar.settings import unknown

COMMON_COLOURS = (
    "matlab_jet",
    "parula",
    "jet",
    "viridis",
    "turbo",
    "inferno",
    "magma",
    "plasma",
    "hot",
    "gray",
)
# MATLAB's default map, as even steps from the weakest to the strongest.
PARULA = (
    (62, 38, 168), (69, 56, 215), (72, 79, 242), (67, 103, 253), (47, 128, 250), (39, 151, 235),
    (28, 170, 223), (0, 185, 199), (41, 195, 170), (72, 203, 134), (129, 204, 89), (187, 196, 47),
    (234, 186, 48), (254, 199, 53), (245, 225, 40), (249, 251, 21),
)  # fmt: skip
MAX_PIXELS = 40_000_000
DEFAULT_RANGE_DB = 45.0
EXACT, FAR = 2.0, 40.0  # distances in RGB: rounding, and more than JPEG explains
MAX_FAR_SHARE = 0.02
GREYS = np.arange(256) * 0x010101


def read(path: Path, options: ImportOptions, note: Note) -> Iterator[Recording]:
    if options.seconds is None or options.max_speed_mps is None:
        raise InputError(
            "a picture has no axes. Give its width with --seconds S, and the speed at its top edge "
            "with --max-speed M/S"
        )
    if options.range_db is None:
        note(f"took the colours to span {DEFAULT_RANGE_DB:g} dB; --range-db sets that")
    yield spectrogram_recording(picture_db(path, options), options, radar=options.given_radar())


def spectrogram_recording(db: NDArray[np.float32], options: ImportOptions, **labels: Any) -> Recording:
    """From (row, column). Time runs to the right, and up is approaching unless the options say otherwise."""
    assert options.seconds and options.max_speed_mps
    bins, frames = db.shape
    return Recording(
        frame_rate_hz=frames / options.seconds,
        time_s=np.arange(frames) * (options.seconds / frames),
        spectrogram=(db[::-1] if options.positive == "receding" else db).T,
        velocity_mps=(2 * np.arange(bins) + 1 - bins) / bins * options.max_speed_mps,
        scale="db",
        **labels,
    )


def picture_db(path: Path, options: ImportOptions) -> NDArray[np.float32]:
    """(row, column), in dB below the top of the colour scale."""
    pixels = _pixels(path)
    present = np.zeros(1 << 24, bool)
    present[pixels] = True
    colours = np.flatnonzero(present)
    sample = np.searchsorted(colours, pixels.ravel()[:: 1 + pixels.size // 20_000])
    rgb = ((colours[:, None] >> np.array([0, 8, 16])) & 255).astype(np.float32)

    fits = []
    for name in [options.colours] if options.colours else COMMON_COLOURS:
        level, distance = _nearest(rgb, _palette(name))
        fits.append((distance[sample].mean(), (distance[sample] > FAR).mean(), level))
        if distance.max() <= EXACT:
            break
    _, far_share, level = min(fits, key=lambda fit: fit[0])
    if far_share > MAX_FAR_SHARE:
        edge = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
        has_margin = np.isin(edge, GREYS).mean() > 0.4
        advice = (
            "Crop away axes, margins and the colour bar"
            if has_margin
            else "Name the right map with --colours"
        )
        raise InputError(f"{far_share:.0%} of the pixels are not in the colour map. {advice}")
    level_of = np.zeros(1 << 24, np.uint8)
    level_of[colours] = level
    return np.linspace(-(options.range_db or DEFAULT_RANGE_DB), 0, 256, dtype=np.float32)[level_of[pixels]]


def _pixels(path: Path) -> NDArray[np.uint32]:
    """(row, column): red, green and blue, packed from the low byte up."""
    try:
        with Image.open(path, formats=["PNG", "JPEG", "BMP", "TIFF", "GIF", "WEBP"]) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError(f"over {MAX_PIXELS:,} pixels")
            if image.mode.startswith(("I", "F")):
                raise ValueError("over 8 bits a channel")
            return np.asarray(image.convert("RGBA")).view("<u4")[..., 0] & 0xFFFFFF
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"not a picture that can be read ({error}). Save it as an RGB PNG") from None


@cache
def _palette(name: str) -> NDArray[np.float32]:
    """(256, 3), from the weakest to the strongest."""
    if name == "matlab_jet":  # three trapezoids; matplotlib's jet has other corners
        ramp = np.arange(1, 257)[:, None] / 64 - np.array([3, 2, 1])
        return np.floor(255 * np.clip(1.5 - np.abs(ramp), 0, 1)).astype(np.float32)
    if name == "parula":
        steps = np.linspace(0, 255, len(PARULA))
        channels = [np.interp(np.arange(256), steps, channel) for channel in zip(*PARULA, strict=True)]
        return np.stack(channels, axis=1, dtype=np.float32)
    from matplotlib import colormaps

    if name not in colormaps:
        raise InputError(unknown("colour map", name, ["matlab_jet", "parula", *colormaps]))
    return colormaps[name](np.linspace(0, 1, 256), bytes=True)[:, :3].astype(np.float32)


def _nearest(rgb: NDArray[np.float32], palette: NDArray[np.float32]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The palette entry nearest to each colour, and its distance."""
    blocks = np.array_split(rgb, 1 + len(rgb) // 8192)
    lengths = (palette**2).sum(axis=1)
    level = np.concatenate([(lengths - 2 * block @ palette.T).argmin(axis=1) for block in blocks])
    return level, np.linalg.norm(rgb - palette[level], axis=1)
