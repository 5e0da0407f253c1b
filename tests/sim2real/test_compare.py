import json
from dataclasses import replace

import numpy as np
import pytest

from simradar import InputError, Recording, save_recording
from simradar.sim2real.compare import compare
from tests.tracking.clouds import RATE_HZ, body, merged

FRAMES = 400


def walks(seed, count=6, points=8, louder_db=0, **labels):
    rng, recordings = np.random.default_rng(seed), []
    for index in range(count):
        cloud, counts, _ = merged(body(rng, 0, lambda t: 3 + np.sin(t), FRAMES, points))
        cloud[:, 4] += louder_db
        fields = {"activity": "walk", "session": f"day{index % 2}"} | labels
        time_s = np.arange(FRAMES) / RATE_HZ
        recordings.append(
            Recording(frame_rate_hz=RATE_HZ, time_s=time_s, points=cloud, point_counts=counts, **fields)
        )
    return recordings


def stepping(seed, cadence_hz):
    """A torso at 1 m/s, with limbs that reach 3 m/s on every step."""
    time_s, velocity_mps = np.arange(300) / 15, np.linspace(-4, 4, 128)
    reach = 2 + np.sin(2 * np.pi * cadence_hz * time_s)[:, None]
    level = 20 * ((velocity_mps > 0.2) & (velocity_mps < reach)) + 15 * (np.abs(velocity_mps - 1) < 0.1)
    level = level + np.random.default_rng(seed).normal(size=level.shape)
    return Recording(
        frame_rate_hz=15, time_s=time_s, spectrogram=level, velocity_mps=velocity_mps, scale="db"
    )


@pytest.fixture(scope="module")
def real():
    return walks(0)


def test_like_sets_cannot_be_told_apart(real):
    result = compare(real, walks(1))
    assert result.discriminator_auc == pytest.approx(0.5, abs=0.15)
    assert result.reference == "sessions day0 and day1"


def test_a_known_difference_is_measured(real):
    result = compare(real, walks(1, points=5, louder_db=3))
    gaps = result.activities["walk"]
    assert gaps["points_per_frame"].distance == pytest.approx(3, abs=0.3)
    assert gaps["intensity_db"].distance == pytest.approx(3, abs=0.2)
    assert gaps["intensity_db"].real_to_real < 0.2
    assert result.points_against_range["walk"]["synthetic"][2] == pytest.approx(5, abs=0.3)
    assert result.discriminator_auc > 0.97


def test_a_recording_is_never_scored_by_a_classifier_that_saw_it():
    """Each recording has a level of its own, and the two sets' levels interleave."""
    sets = [[walks(k, 1, louder_db=2 * k)[0] for k in range(side, 10, 2)] for side in (0, 1)]
    assert compare(*sets).discriminator_auc < 0.7


def test_the_mix_of_activities_gives_nothing_away():
    def mix(seed, walking, jogging):
        return walks(seed, walking) + walks(seed + 1, jogging, points=16, activity="jog")

    assert compare(mix(0, 8, 2), mix(2, 2, 8)).discriminator_auc == pytest.approx(0.5, abs=0.17)


def test_levels_in_other_units_are_left_out(real):
    result = compare(real[:2], walks(1, 2, louder_db=-30, intensity="snr_db"))
    assert "intensity_db" not in result.activities["walk"] and "different units" in result.notes[0]


def test_spectrograms(tmp_path):
    result = compare([stepping(k, 1.6) for k in range(2)], [stepping(k, 2.0) for k in range(2, 4)])
    gaps = result.activities["all"]
    assert (gaps["cadence_hz"].real.mean, gaps["cadence_hz"].synthetic.mean) == pytest.approx(
        (1.6, 2), abs=0.03
    )
    assert gaps["torso_mps"].real.mean == pytest.approx(1, abs=0.1)
    assert gaps["upper_envelope_mps"].real.max == pytest.approx(3, abs=0.2)
    assert "cadence_hz" in result.write_report(tmp_path / "report.html").read_text()


def test_what_cannot_be_compared_is_refused(real):
    with pytest.raises(InputError, match="only spectrograms"):
        compare(real, stepping(0, 2))
    with pytest.raises(InputError, match="Nobody was found in the second"):
        compare(real[:1], walks(1, 1, points=0))


def test_the_command(cli, real, tmp_path):
    for folder, recording in zip(("data/real", "data/synthetic"), real, strict=False):
        save_recording(tmp_path / folder / "a.h5", replace(recording, activity="<b>walk"))
    code, out, _ = cli("compare", "--json")
    assert code == 0 and 0 <= json.loads(out)["discriminator_auc"] <= 1
    code, out, _ = cli("compare")
    assert code == 0 and "&lt;b&gt;walk" in (tmp_path / "runs/compare1.html").read_text()
    assert cli("compare", "--out", "data/real/a.h5")[0] == 2
