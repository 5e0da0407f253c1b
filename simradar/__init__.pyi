from .data.recording import Recording as Recording
from .data.store import find_recordings as find_recordings
from .data.store import load_recording as load_recording
from .data.store import save_recording as save_recording
from .dsp.point_cloud import point_cloud as point_cloud
from .dsp.spectrogram import range_doppler as range_doppler
from .dsp.spectrogram import spectrogram as spectrogram
from .errors import InputError as InputError
from .radar import Radar as Radar
from .render.points import render_points as render_points

__version__: str
