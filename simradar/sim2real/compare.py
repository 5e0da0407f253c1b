"""The measured gap between two data sets, beside the gap within the first of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import wasserstein_distance

from simradar.data.recording import EMPTY, Recording
from simradar.data.store import Header, find_recordings, load_recording, read_header
from simradar.errors import InputError
from simradar.report.comparison import write_comparison
from simradar.sim2real.body_statistics import (
    QUANTILES,
    Statistics,
    Values,
    body_statistics,
    points_against_range,
    pooled,
)
from simradar.sim2real.discriminator import ByActivity, Discrimination, discriminate
from simradar.sim2real.spectrogram_statistics import spectrogram_statistics
from simradar.tracking.background import Background
from simradar.tracking.people import People, Source, people_in

ALL = "all"
MAX_RECORDINGS = 200  # per activity and side; more would change no figure
DISTANCE_SAMPLES = 50_000

Data = Source | Iterable[Source]
Label = Recording | Header


@dataclass(frozen=True)
class Summary:
    mean: float
    sd: float
    max: float
    quantiles: list[float]  # 10%, 50% and 90%

    @classmethod
    def of(cls, values: Values) -> Summary:
        quantiles = np.quantile(values, QUANTILES).tolist()
        return cls(float(values.mean()), float(values.std()), float(values.max()), quantiles)


@dataclass(frozen=True)
class Gap:
    """Distances are earth mover's, in the measure's own unit."""

    real: Summary
    synthetic: Summary
    distance: float
    real_to_real: float | None


@dataclass(frozen=True)
class Comparison:
    kind: str  # "points" or "spectrogram"
    activities: dict[str, dict[str, Gap]]
    points_against_range: dict[str, dict[str, dict[int, float]]]  # by activity, side and 1 m band
    discriminator: Discrimination
    real_to_real: Discrimination | None
    reference: str  # which two parts of the real data `real_to_real` compares
    notes: list[str]
    samples: dict[str, tuple[dict[str, Values], dict[str, Values]]] = field(repr=False)
    examples: dict[str, tuple[Recording, Recording]] = field(repr=False)

    @property
    def discriminator_auc(self) -> float | None:
        return self.discriminator.auc

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "discriminator_auc": self.discriminator.auc,
            "real_to_real_auc": self.real_to_real.auc if self.real_to_real else None,
            "reference": self.reference,
            "discriminator": asdict(self.discriminator),
            "activities": {a: {m: asdict(g) for m, g in gaps.items()} for a, gaps in self.activities.items()},
            "points_against_range": self.points_against_range,
            "notes": self.notes,
        }

    def write_report(self, path: str | Path) -> Path:
        return write_comparison(Path(path), self.to_json(), self.samples, self.examples)


def compare(
    real: Data,
    synthetic: Data,
    empty: Iterable[Source] | Background | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> Comparison:
    """Compare any two data sets: folders, files or recordings. `empty` is the first one's room."""
    sides = [_labels(real), _labels(synthetic)]
    kind = _common_kind(*sides)
    sides = [[label for label in side if _holds(label, kind)] for side in sides]
    activities = [{label.activity for label in side} for side in sides]
    common = (activities[0] & activities[1]) - {""}
    notes = []
    if not common:
        notes.append("The two sets share no activity label, so all their recordings are pooled.")
    elif left_out := (activities[0] | activities[1]) - common:
        notes.append(
            f"Left out, being on one side only: {', '.join(sorted(a or 'unlabelled' for a in left_out))}."
        )
    sides = [_chosen(side, common, notes) for side in sides]

    measured: list[list[tuple[Label, Statistics]]] = [[], []]
    examples: list[dict[str, Recording]] = [{}, {}]
    units: list[str] = []
    for index, (side, room) in enumerate(zip(sides, (empty, None), strict=True)):
        for label, (recording, statistics) in zip(side, _measure(side, kind, room), strict=True):
            units.append(recording.intensity if kind == "points" else recording.scale)
            if statistics.samples:
                measured[index].append((label, statistics))
                examples[index].setdefault(label.activity if common else ALL, recording)
            if progress:
                progress(len(units), len(sides[0]) + len(sides[1]))
        name = ("first", "second")[index]
        if not measured[index]:
            raise InputError(f"Nobody was found in the {name} data set. Look at it with `simradar show`.")
        if missing := len(side) - len(measured[index]):
            notes.append(f"Nobody was found in {missing} of the {len(side)} recordings of the {name} set.")
    if len(set(units)) > 1:
        notes.append(
            f"Levels come in different units ({', '.join(sorted(set(units)))}), so they are left out."
        )
        measured = [[(label, _without_levels(s)) for label, s in side] for side in measured]
    if len(rates := {round(label.frame_rate_hz) for side in sides for label in side}) > 1:
        notes.append(f"Frame rates differ ({', '.join(map(str, sorted(rates)))} Hz), so the radars do too.")

    first, second = (_by_activity(side, bool(common)) for side in measured)
    reference, halves = _two_parts(measured[0])
    parts = [_by_activity(half, bool(common)) for half in halves]
    samples = {a: (_pool(first, a), _pool(second, a)) for a in sorted(first.keys() & second.keys())}
    if not samples:
        raise InputError("No activity shows a person in both data sets. Look at them with `simradar show`.")
    return Comparison(
        kind=kind,
        activities={a: _gaps(*pair, [_pool(part, a) for part in parts]) for a, pair in samples.items()},
        points_against_range={
            a: {"real": points_against_range(pair[0]), "synthetic": points_against_range(pair[1])}
            for a, pair in samples.items()
            if kind == "points"
        },
        discriminator=discriminate(first, second),
        real_to_real=discriminate(*parts) if parts else None,
        reference=reference,
        notes=list(dict.fromkeys(notes)),
        samples=samples,
        examples={a: (examples[0][a], examples[1][a]) for a in samples},
    )


def _labels(data: Data) -> list[Label]:
    sources = [data] if isinstance(data, Recording | str | Path) else list(data)
    labels: list[Label] = [s for s in sources if isinstance(s, Recording)]
    labels += map(read_header, find_recordings([s for s in sources if not isinstance(s, Recording)]))
    if not any(label.activity != EMPTY for label in labels):
        raise InputError("A data set to compare needs recordings of people, and this one has none.")
    return [label for label in labels if label.activity != EMPTY]


def _holds(label: Label, kind: str) -> bool:
    return kind in label.arrays if isinstance(label, Header) else getattr(label, kind) is not None


def _common_kind(*sides: list[Label]) -> str:
    for kind in ("points", "spectrogram"):
        if all(any(_holds(label, kind) for label in side) for side in sides):
            return kind
    raise InputError(
        "One data set holds only point clouds and the other only spectrograms. Simulate the radar that made "
        "the real recordings: `simradar calibrate REAL`, then `simradar generate`."
    )


def _chosen(side: list[Label], common: set[str], notes: list[str]) -> list[Label]:
    groups = defaultdict(list)
    for label in side:
        if not common or label.activity in common:
            groups[label.activity].append(label)
    if max(map(len, groups.values())) > MAX_RECORDINGS:
        notes.append(f"At most {MAX_RECORDINGS} recordings per activity are used, evenly spaced.")
    return [label for group in groups.values() for label in group[:: -(-len(group) // MAX_RECORDINGS)]]


def _measure(
    side: list[Label], kind: str, empty: Iterable[Source] | Background | None
) -> Iterator[tuple[Recording, Statistics]]:
    sources = [label.path if isinstance(label, Header) else label for label in side]
    if kind == "points":
        for people in people_in(sources, empty):
            yield _body_only(people), body_statistics(people)
    else:
        for source in sources:
            recording = source if isinstance(source, Recording) else load_recording(source)
            yield recording, spectrogram_statistics(recording)


def _body_only(people: People) -> Recording:
    if (person := people.person) is None:
        return people.recording
    return Recording(
        frame_rate_hz=person.frame_rate_hz,
        time_s=people.recording.time_s,
        points=person.points,
        point_counts=person.point_counts,
        intensity=people.recording.intensity,
    )


def _without_levels(statistics: Statistics) -> Statistics:
    def kept(named: dict[str, Any]) -> dict[str, Any]:
        return {name: v for name, v in named.items() if "level" not in name and "intensity" not in name}

    return Statistics(kept(statistics.samples), list(map(kept, statistics.windows)))


def _by_activity(side: list[tuple[Label, Statistics]], labelled: bool) -> ByActivity:
    groups = defaultdict(list)
    for label, statistics in side:
        groups[label.activity if labelled else ALL].append(statistics)
    return dict(groups)


def _two_parts(side: list[tuple[Label, Statistics]]) -> tuple[str, list[list[tuple[Label, Statistics]]]]:
    """The two largest sessions with an activity in common; failing that, two halves of the recordings."""
    sessions = [session for session, _ in Counter(label.session for label, _ in side).most_common()]
    largest = [item for item in side if item[0].session == sessions[0]]
    for session in sessions[1:]:
        other = [item for item in side if item[0].session == session]
        if {label.activity for label, _ in largest} & {label.activity for label, _ in other}:
            return f"sessions {sessions[0] or 'unnamed'} and {session or 'unnamed'}", [largest, other]
    totals, seen = Counter(label.activity for label, _ in side), Counter[str]()
    if max(totals.values()) < 2:
        return "none: it takes two real recordings of an activity", []
    halves: list[list[tuple[Label, Statistics]]] = [[], []]
    for label, statistics in side:
        halves[2 * seen[label.activity] >= totals[label.activity]].append((label, statistics))
        seen[label.activity] += 1
    return "the first and second half of the recordings, for lack of two sessions", halves


def _pool(side: ByActivity, activity: str) -> dict[str, Values]:
    return pooled([statistics.samples for statistics in side.get(activity, [])])


def _gaps(
    real: dict[str, Values], synthetic: dict[str, Values], parts: list[dict[str, Values]]
) -> dict[str, Gap]:
    return {
        name: Gap(
            Summary.of(values),
            Summary.of(synthetic[name]),
            _distance(values, synthetic[name]),
            _distance(*(p[name] for p in parts))
            if parts and all(len(p.get(name, ())) for p in parts)
            else None,
        )
        for name, values in real.items()
        if len(values) and len(synthetic[name])
    }


def _distance(*samples: Values) -> float:
    return float(wasserstein_distance(*(s[:: -(-len(s) // DISTANCE_SAMPLES)] for s in samples)))
