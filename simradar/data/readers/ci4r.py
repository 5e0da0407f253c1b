"""CI4R's 77 GHz activity pictures (Gurbuz et al.): the `image` reader with that set's axes and labels."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from simradar.data.options import ImportOptions, Note, path_parts
from simradar.data.readers.image import picture_db, spectrogram_recording
from simradar.data.recording import Recording
from simradar.radar import Radar
from simradar.ti.cfg_reader import read_cfg

AXES = {"seconds": 10.0, "max_speed_mps": 1.89, "range_db": 45.0, "colours": "matlab_jet"}
BINS = 201  # a quarter of the rows, and still finer than the window that made the picture
# People limp only towards the radar. Walks away are a class apart, or direction would tell walk from limp.
CLASSES = {"towards": ("walk", "towards"), "away": ("walk_away", "away"), "limp": ("limp", "towards")}
FOLDER_BY_CODE = {"00": "towards", "05": "towards", "06": "away", "17": "limp"}
NAME = re.compile(r"\d\d(?P<code>\d\d)\d\d(?P<person>\d\d)_(?P<time>\d{10})")
CFG = """
channelCfg 1 1 0
profileCfg 0 77 100 6 60 0 0 29.982 0 256 10000 0 0 30
chirpCfg 0 0 0 0 0 0 0 1
frameCfg 0 0 128 0 40 1 0
"""


@cache
def ci4r_radar() -> Radar:
    """The published sweep and frame. The 160 µs between chirps is inferred."""
    return read_cfg(CFG, "ci4r").changed(product="spectrogram", mount={"height_m": 1.0})


def read(path: Path, options: ImportOptions, note: Note) -> Iterator[Recording]:
    options = options.model_copy(update={key: getattr(options, key) or known for key, known in AXES.items()})
    radar = options.radar_or(ci4r_radar())
    *_, folder, file = path_parts(path)
    name, folder = NAME.match(file), folder.lower()
    # The full set has other activities, each in a folder of its own.
    kind = folder if folder in CLASSES or not name else FOLDER_BY_CODE.get(name["code"], folder)
    activity, direction = CLASSES.get(kind, (folder if name else "", ""))
    frames = max(1, round((options.seconds or 0) * (options.frame_rate_hz or radar.frame_rate_hz)))
    db = Image.fromarray(picture_db(path, options)).resize((frames, BINS), Image.Resampling.BOX)
    yield spectrogram_recording(
        np.asarray(db),
        options,
        radar=radar,
        activity=activity,
        subject=name["person"].replace("00", "14") if name else "",  # one day's files lack their person
        session=datetime.fromtimestamp(int(name["time"]), UTC).date().isoformat() if name else "",
        recipe={"direction": direction},
    )
