"""The same work done by other tools. Each renderer goes from positions and velocities to one frame."""

import numpy as np
import pytest

from tests.oracle import C, gain


def _tones(radar, position, velocity, rcs):
    """Amplitude (k,), and phase in cycles and frequency in Hz (row, k) at the middle sample of each chirp."""
    chirp = radar.chirp
    loops, tx, _, samples = radar.cube_shape
    middle_s = chirp.adc_start_s + samples // 2 / chirp.sample_rate_hz
    at = position + (np.arange(loops * tx).reshape(loops, tx, 1, 1, 1) * chirp.period_s + middle_s) * velocity
    legs = at - np.array(radar.antennas.tx_m)[:, None, None], at - np.array(radar.antennas.rx_m)[:, None]
    lengths = [np.sqrt(np.einsum("...d,...d", leg, leg)) for leg in legs]
    rate = sum(
        np.einsum("...d,...d", leg, velocity) / length for leg, length in zip(legs, lengths, strict=True)
    )
    delay, carrier = sum(lengths) / C, chirp.start_hz + chirp.slope_hz_per_s * middle_s
    cycles = delay * (carrier - chirp.slope_hz_per_s * delay / 2)
    hz = chirp.slope_hz_per_s * delay + rate / C * carrier
    return (
        np.sqrt(rcs) * gain(radar, position + velocity * radar.chirping_s / 2),
        cycles.reshape(-1, len(rcs)),
        hz.reshape(-1, len(rcs)),
    )


def numpy_sum(radar, *scene):
    """One complex exponential per scatterer and sample, a chirp at a time so that it stays in the cache."""
    amplitude, cycles, hz = _tones(radar, *scene)
    time_s = (np.arange(radar.chirp.samples) - radar.chirp.samples // 2) / radar.chirp.sample_rate_hz
    rows = [
        amplitude @ np.exp(2j * np.pi * (c[:, None] + f[:, None] * time_s))
        for c, f in zip(cycles, hz, strict=True)
    ]
    return np.reshape(rows, radar.cube_shape)


def finufft_renderer(radar):
    """One type-1 transform per chirp, in single precision, on a plan made once."""
    plan = pytest.importorskip("finufft").Plan(
        1, (radar.chirp.samples,), eps=1e-4, dtype="complex64", nthreads=1
    )

    def render(*scene):
        amplitude, cycles, hz = _tones(radar, *scene)
        angle = (2 * np.pi * (cycles - np.floor(cycles))).astype(np.float32)
        strengths = amplitude.astype(np.float32) * (np.cos(angle) + 1j * np.sin(angle))
        signal = np.empty((len(hz), radar.chirp.samples), np.complex64)
        places = (2 * np.pi / radar.chirp.sample_rate_hz * hz).astype(np.float32)
        for place, strength, out in zip(places, strengths, signal, strict=True):
            plan.setpts(place)
            plan.execute(strength, out=out)
        return signal.reshape(radar.cube_shape)

    return render


def sionna_renderer(radar, position, velocity, rcs):
    """Its RCS solver, then the channel's response over the sweep at each chirp. One channel only."""
    rt = pytest.importorskip("sionna.rt")
    import drjit
    from sionna.rt.rcs import ConstantRCSSensingTarget, RCSSolver

    drjit.set_thread_count(1)
    scene, chirp = rt.load_scene(), radar.chirp
    scene.frequency = chirp.middle_hz
    scene.tx_array = scene.rx_array = rt.PlanarArray(num_rows=1, num_cols=1, pattern="iso", polarization="V")
    scene.add([rt.Transmitter("tx", position=[0, 0, 0]), rt.Receiver("rx", position=[0, 0, 0])])
    tiny = {"length": 0.001, "width": 0.001, "height": 0.001}
    targets = [
        ConstantRCSSensingTarget(
            f"t{k}", float(rcs[k]), position=position[k].tolist(), velocity=velocity[k].tolist(), **tiny
        )
        for k in range(len(rcs))
    ]
    scene.add(targets)
    solver = RCSSolver()
    sweep_hz = (np.arange(chirp.samples) - chirp.samples / 2) * chirp.slope_hz_per_s / chirp.sample_rate_hz

    def render():
        paths = solver(
            scene,
            max_depth=1,
            samples_per_sp=100,
            buffer_size_per_sp=100,
            specular_reflection=False,
            refraction=False,
        )
        return paths.cfr(
            sweep_hz, 1 / chirp.period_s, radar.frame.loops, normalize_delays=False, out_type="numpy"
        )

    return render


def openradar_points(radar, adc, monkeypatch):
    """Its range and Doppler FFTs, CFAR along range, Doppler compensation and angle estimate."""
    monkeypatch.setattr(np, "complex_", np.complex128, raising=False)  # NumPy 2 dropped the name
    dsp = pytest.importorskip("mmwave.dsp")
    chirps = adc.reshape(-1, radar.rx, radar.chirp.samples)

    def points():
        cube = dsp.range_processing(chirps, window_type_1d=dsp.Window.BLACKMAN)
        level, channels = dsp.doppler_processing(cube, radar.tx, True, window_type_2d=dsp.Window.HANNING)
        threshold, _ = np.apply_along_axis(dsp.ca_, 0, level, guard_len=4, noise_len=8, l_bound=30)
        cell, doppler = np.nonzero(level > threshold)
        late = np.repeat(np.arange(radar.tx), radar.rx) / radar.tx
        turns = np.outer(np.fft.fftfreq(radar.frame.loops)[doppler], late)
        with np.errstate(invalid="ignore"):
            directions = dsp.naive_xyz((channels[cell, :, doppler] * np.exp(-2j * np.pi * turns)).T)
        return np.transpose(directions) * (cell * radar.range_bin_m)[:, None]

    return points


def openradar_capon(radar, adc, monkeypatch):
    """The steps of its people-tracking demo, on as many directions as ours maps. It finds no elevation."""
    for name in ("complex_", "complex"):
        monkeypatch.setattr(np, name, np.complex128, raising=False)
    dsp = pytest.importorskip("mmwave.dsp")
    capon = radar.detection.capon
    channels, step_deg = (12, 180 / 288) if capon.ceiling else (8, 180 / 186)
    _, steering = dsp.gen_steering_vec(90, step_deg, channels)
    chirps = adc.reshape(radar.frame.loops, -1, radar.chirp.samples)[:, :channels]

    def points():
        cube = dsp.range_processing(chirps, window_type_1d=dsp.Window.BLACKMAN)
        cube = cube - cube.mean(axis=0)
        beams = [dsp.aoa_capon(cube[:, :, cell].T, steering, magnitude=True) for cell in range(cube.shape[2])]
        power, weights = (np.array(part) for part in zip(*beams, strict=True))
        level = np.log2(power)
        cfar = {"guard_len": 4, "noise_len": 8}
        by_range, _ = np.apply_along_axis(dsp.ca_, 0, level, l_bound=2.3, **cfar)
        by_angle, _ = np.apply_along_axis(dsp.ca_, 0, level.T, l_bound=0.2, **cfar)
        cell, direction = (index[:150] for index in np.nonzero((level > by_range) & (level > by_angle.T)))
        loops = np.einsum("lcp,pc->pl", cube[:, :, cell], weights[cell].conj())
        return np.column_stack([cell, direction, abs(np.fft.fft(loops)).argmax(axis=1)])

    return points
