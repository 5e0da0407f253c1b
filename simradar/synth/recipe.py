"""Everything that decides a synthetic data set."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import Field, field_validator

from kinematics import ACTIVITIES
from kinematics.script import LONGEST_S
from simradar.data.labels import activity_label
from simradar.data.recording import EMPTY
from simradar.errors import InputError
from simradar.files import write_text
from simradar.radar import Radar
from simradar.radar.model import load_radar, radar_from_table
from simradar.scene.meshes import MeshFile
from simradar.scene.room import Room
from simradar.settings import Frozen, Span, merged, read_toml, unknown, within
from simradar.synth.clips import MotionFormat
from simradar.synth.scripts import MOST_PEOPLE, SCRIPT, Step, check_script, parts

Changes = Mapping[str, Any]  # some settings of a table, by name
Names = str | Sequence[str]  # "walk,jog" or ["walk", "jog"]
_WEDGE = {"range_m", "azimuth_deg"}
Polygon = Annotated[tuple[tuple[float, float], ...], Field(min_length=3, max_length=100)]
Decibels = Annotated[Span, within(-60, 60)]


class Placement(Frozen):
    """Where people go, on the floor: x to the right of the radar and y ahead of it."""

    range_m: Annotated[Span, within(0.3, 100)] | None = None  # None suits the radar
    azimuth_deg: float = Field(35.0, ge=2, le=80)  # to each side
    area_m: Polygon | None = None  # replaces the range and azimuth
    spot_m: Polygon | None = None  # for activities on the spot; None is anywhere in the area
    route: Literal["free", "straight", "loop", "towards", "any"] = "free"  # "any" mixes the first three
    facing_deg: float = Field(180.0, ge=0, le=180)  # how far someone on the spot may turn from the radar
    pace: Annotated[Span, within(0.3, 2)] = (1.0, 1.0)  # times each person's own speed


class Physics(Frozen):
    """Each part of the model, on or off."""

    specular: bool = True
    skin_points: int = Field(300, ge=0, le=50_000)  # per person; 0 turns diffuse scattering off
    body_shadows: bool = True
    clutter: bool = True
    room_shadows: bool = True
    furniture_shadows: bool = Field(True, exclude_if=bool)
    floor_bounce: bool = True
    wall_bounce: bool = True
    high_pass: bool = True
    noise: bool = True
    leakage: bool = True
    channel_errors: bool = True
    range_bias: bool = True
    phase_noise: bool = True
    clipping: bool = True


class Variation(Frozen):
    """Domain randomisation: each is drawn anew for every session."""

    height_m: Annotated[Span, within(-3, 3)] = (0.0, 0.0)  # added to the radar's own, as are the next four
    tilt_deg: Annotated[Span, within(-45, 45)] = (0.0, 0.0)
    threshold_db: Decibels = (0.0, 0.0)
    signal_db: Decibels = (-2.0, 2.0)
    noise_db: Decibels = (-1.0, 1.0)
    specular_db: Decibels = (-2.0, 2.0)  # clothing changes these two
    diffuse_db: Decibels = (-2.0, 2.0)
    arms_db: Decibels = (-6.0, 0.0)  # real walkers look narrower than ellipsoid arms make them
    leakage_db: Annotated[Span, within(-120, 0)] = (-52.0, -46.0)
    range_bias_m: Annotated[Span, within(-0.3, 0.3)] = (0.02, 0.07)
    gain_error_db: Annotated[Span, within(0, 10)] = (0.3, 1.0)
    phase_error_deg: Annotated[Span, within(0, 180)] = (3.0, 12.0)
    phase_noise_deg: Annotated[Span, within(0, 45)] = (0.05, 0.2)
    # A number gives every session that board's pattern of gain and phase errors, in place of a new one.
    board: int | None = Field(None, ge=0, exclude_if=lambda board: board is None)


class Recipe(Frozen):
    subjects: int = Field(5, ge=1, le=100_000)
    first_subject: int = Field(0, ge=0, le=10**9)  # 0 is s001
    seed: int = Field(0, ge=0)
    # The subjects are spread over this range: 0 is a fit adult, and 1 the frailest who walks unaided.
    frailty: Annotated[Span, within(0, 1)] = Field((0.0, 0.0), exclude_if=lambda span: not any(span))
    stroke: float = Field(0.0, ge=0, le=1, exclude_if=lambda share: not share)  # share who limp as after one
    radars: tuple[Radar, ...] = ()  # none means both presets
    activities: tuple[str, ...] = ()  # none means the four gaits for points, and walking for spectrograms
    recordings: int = Field(6, ge=1, le=100_000)  # per subject and activity
    seconds: float = Field(20.0, gt=0)
    people: int = Field(1, ge=1, le=MOST_PEOPLE)
    company: tuple[str, ...] = ()  # what the people in a scene may take up; none means the activities
    motion: Path | None = None  # a motion file or a folder of them, in place of the activities
    motion_format: MotionFormat = Field(default_factory=MotionFormat, exclude_if=lambda stated: not stated)
    script: tuple[Step, ...] = Field((), max_length=10_000, exclude_if=lambda steps: not steps)
    raw: bool = False
    spectrogram: bool = False  # also from radars whose product is points
    placement: Placement = Field(default_factory=Placement)
    room: Room = Field(default_factory=Room)
    physics: Physics = Field(default_factory=Physics)
    variation: Variation = Field(default_factory=Variation)
    # The real frames that `calibrate` fitted it to, which no score may then rest on.
    fitted_to: tuple[tuple[str, int, int], ...] = Field((), exclude_if=lambda spans: not spans)
    fitted_marks: tuple[int, ...] = Field((), exclude_if=lambda marks: not marks)  # find them in a recut copy

    @field_validator("radars", mode="before")
    @classmethod
    def _load_radars(cls, radars: Any) -> Any:
        return _radars(radars, Path("recipe"))

    @field_validator("activities", "company", mode="before")
    @classmethod
    def _known_activities(cls, names: Any) -> Any:
        listed = names.split(",") if isinstance(names, str) else names
        if not isinstance(listed, list | tuple):
            raise ValueError("write a list of names")
        return tuple(dict.fromkeys(known_activity(name) for name in listed if str(name).strip()))

    def changed(self, **changes: Any) -> Self:
        settings = self.model_dump()
        if isinstance(changes.get("room"), dict) and "preset" in changes["room"]:
            own = _departures(self.room, Room(preset=self.room.preset))  # the old preset's sizes must go
            settings["room"] = self.room.model_dump(include=own)
        if isinstance(placement := changes.get("placement"), dict):  # a wedge and an area replace each other
            if placement.keys() & _WEDGE:
                del settings["placement"]["area_m"]
            if placement.get("area_m"):
                settings["placement"] = self.placement.model_dump(exclude=_WEDGE)
        return self.checked(merged(settings, changes))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a TOML recipe. Files that it names are looked up beside it."""
        path = Path(path)
        is_cfg = path.suffix.lower() == ".cfg"
        settings = {} if is_cfg else read_toml(path)
        if is_cfg or settings.keys() & {"base", "chirp", "mount"}:
            raise InputError(
                f"{path}: holds a radar's settings, not a recipe's. Give a radar with --radar, "
                "and its mount with --height and --tilt."
            )
        if "radar" in settings and "radars" not in settings:
            settings["radars"] = settings.pop("radar")
        recipe = cls.checked(settings | {"radars": _radars(settings.get("radars", ()), path)}, path)
        return recipe.rooted(path.parent)

    def rooted(self, folder: Path) -> Self:
        """With the files that it names made absolute, so that workers and later runs find them."""
        furniture = [
            piece.changed(file=(folder / piece.file).resolve()) if isinstance(piece, MeshFile) else piece
            for piece in self.room.furniture
        ]
        return self.changed(
            motion=self.motion and (folder / self.motion).resolve(), room={"furniture": furniture}
        )

    def save(self, path: str | Path) -> None:
        settings = self.model_dump(mode="json", exclude_none=True)
        settings["radars"] = settings.pop("radars")  # the longest table goes last
        write_text(Path(path), tomli_w.dumps(settings, indent=2))


def known_activity(typed: object) -> str:
    if (name := activity_label(str(typed).lower())) not in (*ACTIVITIES, EMPTY, SCRIPT):
        raise InputError(unknown("activity", name, [*ACTIVITIES, EMPTY]))
    return name


def as_ordered(recipe: Recipe | str | Path | None, named: Changes, in_memory: bool = False) -> Recipe:
    """A recipe or its file, overridden by the named settings that are not None, and ready to be rendered.

    If the named motion is `in_memory`, it takes the place of the recipe's, which then names none.
    """
    recipe = Recipe.load(recipe) if isinstance(recipe, str | Path) else recipe or Recipe()
    given = {name: value for name, value in named.items() if value is not None}
    replaced: Changes = {"activities": ()} if "motion" in given else {}
    held: Changes = {"motion": None} if in_memory else {}
    recipe = recipe.changed(**{**replaced, **given, **held}).rooted(Path())
    _refuse_what_would_be_ignored(recipe, set(given))
    check_script(recipe.script, recipe.seconds, recipe.room.names)
    if recipe.seconds > LONGEST_S:
        raise InputError(
            f"seconds: a recording may last {LONGEST_S:,.0f} s ({LONGEST_S / 3600:g} hours). "
            "Ask for more recordings instead."
        )
    return recipe


def _refuse_what_would_be_ignored(recipe: Recipe, given: set[str]) -> None:
    placed, room = _departures(recipe.placement, Placement()), recipe.room
    if recipe.motion or "motion" in given:
        stated = _departures(recipe, Recipe()) | (given - {"people"})
        idle: list[str] = [name for name in ("activities", "people", "company", "seconds") if name in stated]
        idle += [name for name in ("frailty", "stroke", "script") if name in stated]
        idle += [f"placement.{name}" for name in ("route", "pace", "spot_m") if name in placed]
        if idle:
            raise InputError(
                f"motion ({recipe.motion or 'in memory'}) settles what one person does, and for how long. "
                f"Leave out {', '.join(idle)}, or the motion."
            )
    elif recipe.motion_format:
        raise InputError(
            "motion_format (--layout, --frame-rate and --up) describes the files of --motion. "
            "Give a motion, or leave it out."
        )
    _refuse_beside_a_script(recipe, given)
    if recipe.placement.area_m and (wedge := sorted(placed & _WEDGE)):
        raise InputError(f"placement.area_m takes the place of {' and '.join(wedge)}. Give one or the other.")
    sides = sorted(_departures(room, Room(preset=room.preset)) & {"left_m", "right_m", "ceiling_m"})
    if sides and not room.walls:
        raise InputError(f"room.{sides[0]} places a wall, but this room has none. Choose another preset.")


def _refuse_beside_a_script(recipe: Recipe, given: set[str]) -> None:
    if SCRIPT in recipe.company or (SCRIPT in recipe.activities and not recipe.script):
        raise InputError(
            "'script' stands for the [[script]] steps of a recipe that has some, and only in activities."
        )
    if not recipe.script:
        return
    chosen_later = "activities" in given and "script" not in given
    if recipe.activities and SCRIPT not in recipe.activities and not chosen_later:
        raise InputError("the activities leave out the script. Add 'script' to them, or leave them out.")
    if set(recipe.activities) <= {SCRIPT, EMPTY}:
        idle = ["company"] * bool(recipe.company) + ["placement.spot_m"] * bool(recipe.placement.spot_m)
        idle += ["people"] * (recipe.people not in (1, len(parts(recipe.script))))
        if idle:
            raise InputError(f"the script settles who does what, and where. Leave out {', '.join(idle)}.")


def _departures(settings: Frozen, usual: Frozen) -> set[str]:
    return {name for name, value in settings if value != getattr(usual, name)}


def _radars(given: Any, path: Path) -> list[Any]:
    def one(radar: Any) -> Any:
        if isinstance(radar, dict):
            return radar_from_table(radar, path)
        return load_radar(radar, path.parent) if isinstance(radar, str | Path) else radar

    return [one(radar) for radar in (given if isinstance(given, list | tuple) else [given])]
