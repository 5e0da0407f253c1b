from .data.importing import import_recordings as import_recordings
from .data.recording import Recording as Recording
from .data.store import find_recordings as find_recordings
from .data.store import load_recording as load_recording
from .data.store import save_recording as save_recording
from .data.summary import info as info
from .dsp.point_cloud import point_cloud as point_cloud
from .dsp.spectrogram import range_doppler as range_doppler
from .dsp.spectrogram import spectrogram as spectrogram
from .errors import InputError as InputError
from .radar import Radar as Radar
from .radar.explain import explain as explain
from .render.points import render_points as render_points
from .studies.showing import show as show
from .synth.generation import generate as generate
from .synth.recipe import Recipe as Recipe
from .synth.simulation import render_again as render_again
from .synth.simulation import simulate as simulate

__version__: str
