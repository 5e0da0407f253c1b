"""What a data set holds."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from simradar.data.labels import spellings
from simradar.data.store import Header, Paths, Unavailable, find_recordings, load_recording, read_header
from simradar.errors import InputError

FRAMES_AT_A_TIME = 4096


@dataclass
class _Group:
    recordings: int = 0
    point_frames: int = 0
    points: int = 0
    person_frames: int = 0  # where the owner of each point is known
    person_points: int = 0
    subjects: set[str] = field(default_factory=set)
    sessions: set[str] = field(default_factory=set)
    holds: set[str] = field(default_factory=set)
    seconds_by_activity: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, header: Header) -> None:
        """Reads all but the raw chirps, so that the checksums show any damage."""
        points, people = 0, {header.subject}
        frames: dict[str, float] = defaultdict(float)
        for start in range(0, header.frames, FRAMES_AT_A_TIME):
            piece = load_recording(header.path, frames=slice(start, start + FRAMES_AT_A_TIME))
            points += int(piece.point_offsets[-1])
            people.update(piece.person_subject)
            if piece.point_owner is not None:
                self.person_frames += piece.frames * len(piece.person_subject)
                self.person_points += int((piece.point_owner >= 0).sum())
            doing = piece.person_activity
            if doing is not None and doing.shape[1] > 0:
                for name, count in Counter(doing.ravel().tolist()).items():
                    frames[name] += count / doing.shape[1]
            else:
                frames[header.activity] += piece.frames
        self.recordings += 1
        self.points += points
        self.point_frames += header.frames * ("points" in header.arrays)
        self.subjects |= people - {""}
        self.sessions |= {header.session} - {""}
        self.holds |= header.arrays & {"points", "spectrogram", "adc", "joints_m"}
        for name, share in frames.items():
            self.seconds_by_activity[name] += share / header.frame_rate_hz


def _merge_spellings(groups: list[_Group]) -> None:
    """`Ann` and `ann` are one person, as they are in training."""
    subjects = spellings(sorted(name for group in groups for name in group.subjects))
    activities = spellings(sorted(name for group in groups for name in group.seconds_by_activity))
    for group in groups:
        group.subjects = {subjects[name] for name in group.subjects}
        as_written, group.seconds_by_activity = group.seconds_by_activity, defaultdict(float)
        for name, seconds in as_written.items():
            group.seconds_by_activity[activities[name]] += seconds


def info(paths: Paths) -> dict[str, Any]:
    """Totals, with `groups` by radar and source, and a message for each file that could not be read.

    Those that are in use, or not the user's to read, are `unavailable`; the rest are `damaged`.
    """
    groups: dict[tuple[str, str], _Group] = defaultdict(_Group)
    damaged, unavailable, frames = list[str](), list[str](), 0
    for path in find_recordings(paths):
        try:
            header = read_header(path)
            groups[header.radar.name if header.radar else "", header.source].add(header)
        except InputError as error:
            (unavailable if isinstance(error, Unavailable) else damaged).append(str(error))
            continue
        frames += header.frames
    _merge_spellings(list(groups.values()))
    rows: list[dict[str, Any]] = [
        {
            "radar": radar,
            "source": source,
            "recordings": group.recordings,
            "seconds": sum(group.seconds_by_activity.values()),
            "subjects": sorted(group.subjects),
            "sessions": len(group.sessions),
            "seconds_by_activity": dict(sorted(group.seconds_by_activity.items())),
            "holds": sorted(group.holds),
            "points_per_frame": group.points / group.point_frames if group.point_frames else None,
            "points_per_person": group.person_points / group.person_frames if group.person_frames else None,
        }
        for (radar, source), group in sorted(groups.items())
        if group.recordings
    ]
    return {
        "recordings": sum(row["recordings"] for row in rows),
        "frames": frames,
        "seconds": sum(row["seconds"] for row in rows),
        "subjects": sorted({subject for row in rows for subject in row["subjects"]}),
        "activities": sorted({name for row in rows for name in row["seconds_by_activity"]} - {""}),
        "groups": rows,
        "damaged": damaged,
        "unavailable": unavailable,
    }


def unread_recordings(summary: dict[str, Any]) -> list[str]:
    """A message for each file that `info` left out."""
    return [*summary["damaged"], *summary["unavailable"]]


def summary_table(summary: dict[str, Any]) -> tuple[list[str], list[list[str]]]:
    """The header and rows that the terminal and the preview both show."""

    def row(group: dict[str, Any]) -> list[str]:
        points, own = group["points_per_frame"], group["points_per_person"]
        names = [name or "unlabelled" for name in group["seconds_by_activity"]]
        return [
            group["radar"] or "unknown",
            group["source"] or "unknown",
            str(group["recordings"]),
            f"{group['seconds']:,.0f}" if group["seconds"] >= 10 else f"{group['seconds']:.2g}",
            str(len(group["subjects"]) or "-"),
            "-" if points is None else f"{points:.1f}" + ("" if own is None else f" ({own:.1f} a person)"),
            ", ".join(group["holds"]),
            ", ".join(names[:10]) + (f" and {len(names) - 10} more" if names[10:] else ""),
        ]

    header = ["radar", "source", "recordings", "seconds", "people", "points/frame", "holds", "activities"]
    return header, [row(group) for group in summary["groups"]]
