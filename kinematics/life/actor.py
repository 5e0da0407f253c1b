"""One person's motion, built take by take. Each take goes on from where the last left off.

People do not steer round each other here. Whoever is furthest behind in time moves next, and keeps clear
of all that the others have done so far and of the places where they then remain.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinematics.activities import ACTIVITIES, stand
from kinematics.activity import Event, Exercise, Gait, Posture, Style, agility
from kinematics.body.skeleton import ANKLE, HEAD, PELVIS, RIGHT
from kinematics.contact import join_bones, resting_bones
from kinematics.curves import RATE_HZ, ease, smooth, wander
from kinematics.furniture import Piece
from kinematics.life.stage import Fault, Stage, xy_m
from kinematics.motion import MARGIN_S, Motion, knot_times_s
from kinematics.moves import Move, State
from kinematics.navigation.errands import walk_to
from kinematics.navigation.floor import Floor
from kinematics.navigation.routes import ROUTES, Route
from kinematics.navigation.steering import Intent, Path, steer
from kinematics.pose import Pose, solve_joints
from kinematics.script import Script
from kinematics.seats import Seat

_APART_M = 0.55
_OUTLINE = [PELVIS, HEAD, ANKLE, ANKLE + RIGHT]
_OUTLINE_STEP = 10  # samples
_SHORTEST_STAND_S = 0.15  # that has a label of its own
_BLEND_S = 0.6
_STOPPING_S = 1.3
_IDLE_ENDS = 25  # samples of a walk's stillness at either end, which life has no time for


@dataclass(frozen=True, eq=False)
class Take:
    """The samples after `start`, which counts on the actor's own clock, as do the labels."""

    start: int
    channels: np.ndarray
    speed_mps: np.ndarray
    labels: list[tuple[int, str]]
    keyed: bool  # and so, as yet, without breath or sway
    leaves: State
    outline: np.ndarray  # (t, point): places on the floor at `outline_at`
    outline_at: np.ndarray
    fault: Fault

    @property
    def end(self) -> int:
        return self.start + self.channels.shape[1]


class Actor:
    """Starts standing at a place. Until it is `cue`d, it has no time in the recording and heeds nobody.

    A method that returns False has found someone in the way, and has done nothing.
    """

    def __init__(
        self, style: Style, stage: Stage, cast: Sequence[Actor], place: complex, heading_rad: float
    ) -> None:
        self.style, self.stage, self.cast = style, stage, cast
        self.takes: list[Take] = []
        self._zero: int | None = None  # the sample at time 0
        pose = Pose(style.subject, 2)
        pose.move_to(xy_m(place), heading_rad)
        self._keep(pose, [(0.0, "stand")], "stand")

    @property
    def rng(self) -> np.random.Generator:
        return self.style.rng

    @property
    def state(self) -> State:
        return self.takes[-1].leaves

    @property
    def now_s(self) -> float:
        return (self.takes[-1].end - (self._zero or 0)) / RATE_HZ

    @property
    def others(self) -> list[Actor]:
        return [] if self._zero is None else [other for other in self.cast if other is not self]

    def cue(self, zero_s: float) -> None:
        """Start the recording at this time on the actor's own clock."""
        self._zero = round(zero_s * RATE_HZ)

    def span_s(self, take: Take, name: str) -> tuple[float, float]:
        """When the part of a take that has this label starts and ends."""
        first = [label for _, label in take.labels].index(name)
        start, end = [*(at for at, _ in take.labels), take.end][first : first + 2]
        return (start - (self._zero or 0)) / RATE_HZ, (end - (self._zero or 0)) / RATE_HZ

    # Trying things out

    def reseed(self, seed: int) -> None:
        """So that something can be done again in the same way."""
        self.style = replace(self.style, rng=np.random.default_rng(seed))

    def attempt(self, act: Callable[[], object], tries: int, insist: bool = False) -> bool:
        """Keep the best fit of up to `tries` runs of `act`, among those that do not return False.

        With `insist`, keep one even if each brings someone too close.
        """
        mark, best = len(self.takes), None
        for _ in range(tries):
            done = act() is not False
            takes = self.takes[mark:]
            del self.takes[mark:]
            if done:
                fault = self.fault(takes)
                best = (fault, takes) if best is None or fault < best[0] else best
                if not any(fault):
                    break
        if best is None or (best[0].crowding_m and not insist):
            return False
        self.takes += best[1]
        return True

    def if_there_is_room(self, act: Callable[[], object]) -> bool:
        """Do something that may as well be left."""
        mark = len(self.takes)
        if act() is False or any(self.fault(self.takes[mark:])[:2]):
            del self.takes[mark:]
            return False
        return True

    def fault(self, takes: Sequence[Take], strictly: bool = False) -> Fault:
        """The worst of those that the recording holds.

        Unless `strictly`, someone who is rather close already may stay so.
        """
        if self._zero is not None:
            takes = [take for take in takes if take.end >= self._zero - MARGIN_S * RATE_HZ] or takes[-1:]
        if not takes:
            return Fault()
        crowding_m = max((self._crowding_m(takes, other, strictly) for other in self.others), default=0.0)
        straying_m = max(take.fault.straying_m for take in takes)
        return Fault(crowding_m, straying_m, max(take.fault.brushing_m for take in takes))

    def _outline(self, takes: Sequence[Take]) -> tuple[np.ndarray, np.ndarray]:
        at = np.concatenate([take.outline_at for take in takes]) - (self._zero or 0)
        return at, np.concatenate([take.outline for take in takes])

    def _crowding_m(self, takes: Sequence[Take], other: Actor, strictly: bool) -> float:
        at, outline = self._outline(takes)
        first = len(other.takes) - 1
        while first and other.takes[first].start - (other._zero or 0) > at[0]:
            first -= 1
        their_at, theirs = other._outline(other.takes[first:])
        when = np.union1d(at, their_at[their_at > at[-1]]).clip(-MARGIN_S * RATE_HZ)
        outline = outline[np.searchsorted(at, when).clip(None, len(at) - 1)]
        theirs = theirs[np.searchsorted(their_at, when).clip(None, len(their_at) - 1)]
        gaps_m = np.abs(outline[:, :, None] - theirs[:, None]).min(axis=(1, 2))
        least_m = _APART_M if strictly else np.clip(gaps_m[0] - 0.03, _APART_M - 0.1, _APART_M)
        return max(float(least_m - gaps_m.min()), 0.0)

    # Doing things

    def do(self, name: str, seat: Seat | None = None) -> bool:
        """An event, on the seat that they are using or standing before."""
        event = ACTIVITIES[name]
        assert isinstance(event, Event)
        return self.attempt(lambda: self.play(event.move(self.style, self.state, self.state.seat or seat)), 6)

    def remain(self, seconds: float) -> None:
        """Go on standing, sitting or lying."""
        posture = ACTIVITIES[self.state.posture]
        if isinstance(posture, Posture):
            still = Move(self.state, self.rng, self.state.posture)
            still.wait(seconds)
            moves = (
                posture.move(self.style, self.state, seconds) if left else still for left in (3, 2, 1, 0)
            )
            self.attempt(lambda: self.play(next(moves)), 4, insist=True)
        else:
            self.exercise("stand", seconds)

    def exercise(self, name: str, seconds: float) -> None:
        self.attempt(lambda: self._exercise(name, seconds), 3, insist=True)

    def go(self, place: complex, heading_rad: float | None = None, gait: str = "walk") -> bool:
        """Walk to a place and stand there."""
        state, floor = self.state, self._floor()
        turn_rad = 0.0 if heading_rad is None else math.remainder(heading_rad - state.heading_rad, math.tau)
        if abs(place - state.place) < 0.08 and abs(turn_rad) < 0.2:
            return True
        manner = self._speed_mps(gait), agility(self.style)
        path = walk_to(floor, xy_m(state.place), state.heading_rad, xy_m(place), heading_rad, *manner)
        label = gait if abs(place - state.place) > 0.45 else "stand"
        return self.attempt(lambda: self._follow(gait, path[_IDLE_ENDS:-_IDLE_ENDS], label, "stand"), 1)

    def roam(self, gait: str, seconds: float, stops: bool = True) -> bool:
        """Go about on the stage's route, and end at a standstill or in mid-stride."""

        def act() -> None:
            state, floor, time_s = self.state, self._floor(), _times_s(seconds + 1.0)
            route = ROUTES[self.stage.route](floor.area, seconds, self.rng)
            if route.ends:  # life goes on, so they walk back
                route = Route(route.start_m, np.vstack([route.waypoints_m, route.start_m]), 0.3)
            route = replace(route, start_m=xy_m(state.place))
            speed_mps = self._speed_mps(gait) * (1 + 0.025 * wander(time_s, self.rng, 2.0))
            speed_mps[(time_s < 0.15) | (stops & (time_s > seconds - _STOPPING_S))] = 0.0
            intent = Intent(route, state.heading_rad, speed_mps, agility(self.style))
            (path,) = steer([intent], floor.area, time_s, floor.furniture)
            self._follow(gait, path, gait, "stand" if stops else "walk", len(_times_s(seconds)))

        return self.attempt(act, 3 if self.others else 1)

    def play(self, move: Move) -> None:
        self._keep(move.pose, move.labels, move.posture, move.seat, move.fallen, keyed=True)

    def _floor(self) -> Floor:
        """With everyone else standing on it like furniture."""
        if not self.others:
            return self.stage.floor
        people = []
        for other in self.others:
            pelvis, head, *ankles = other.takes[-1].outline[-1]
            along, middle = head - sum(ankles) / 2, (head + sum(ankles) / 2 + pelvis) / 3
            people.append(
                Piece("table", (middle.real, middle.imag), np.angle(along), (abs(along) + 0.8, 0.8, 1.0))
            )
        return Floor(self.stage.floor.area, (*self.stage.furniture, *people))

    def _speed_mps(self, name: str) -> float:
        gait = ACTIVITIES[name]
        assert isinstance(gait, Gait)
        return self.stage.pace * gait.speed_mps(self.style)

    def _follow(self, name: str, path: Path, label: str, posture: str, samples: int | None = None) -> None:
        gait = ACTIVITIES[name]
        assert isinstance(gait, Gait)
        pose = gait.animate(self.style, path)
        pose.sink_to_reach_feet()
        pose.check(name)
        pose = pose[:samples]
        self._keep(self._blended_in(pose), [(0.0, label)], posture, speed_mps=path.speed_mps[:samples])

    def _exercise(self, name: str, seconds: float) -> None:
        exercise, time_s = ACTIVITIES[name], _times_s(seconds)
        assert isinstance(exercise, Exercise)
        pose = exercise.animate(self.style, time_s)
        pose.sink_to_reach_feet()
        pose.check(name)
        if name != "stand":
            still = stand.animate(self.style, time_s)
            still.move_to(pose.ankle_m[:, :2, -1].mean(axis=0), pose.heading[-1])
            pose.channels += ease((time_s - time_s[-1]) / _BLEND_S + 1) * (still.channels - pose.channels)
        pose.move_to(np.zeros(2), self.state.heading_rad - pose.heading[0])
        pose.move_to((self.state.pose.ankle_m[:, :2, 0] - pose.ankle_m[:, :2, 0]).mean(axis=0), 0.0)
        self._keep(self._blended_in(pose), [(0.0, name)], "stand")

    def _blended_in(self, pose: Pose) -> Pose:
        time_s = np.arange(1, pose.channels.shape[1] + 1) / RATE_HZ
        coasting = self.state.pose.channels - 0.1 * self.state.rates[:, None] * np.expm1(-time_s / 0.1)
        pose.channels += (1 - ease(time_s / _BLEND_S)) * (coasting - pose.channels)
        return pose

    def _keep(
        self,
        pose: Pose,
        labels: list[tuple[float, str]],
        posture: str,
        seat: Seat | None = None,
        fallen: bool = False,
        *,
        keyed: bool = False,
        speed_mps: np.ndarray | None = None,
    ) -> None:
        channels, start = pose.channels, self.takes[-1].end if self.takes else 0
        samples = channels.shape[1]
        marks = np.arange((samples - 1) % _OUTLINE_STEP, samples, _OUTLINE_STEP)
        outline = solve_joints(pose.subject, np.ascontiguousarray(channels.T[marks]))[:, _OUTLINE, :2] @ [
            1,
            1j,
        ]
        seats = (seat, self.state.seat if self.takes else None)
        self.takes.append(
            Take(
                start,
                channels,
                np.zeros(samples) if speed_mps is None else speed_mps,
                [(start + round(time_s * RATE_HZ), name) for time_s, name in labels],
                keyed,
                State(pose[-1:], RATE_HZ * (channels[:, -1] - channels[:, -2]), posture, seat, fallen),
                outline,
                start + 1 + marks,
                self.stage.fault(outline, [seat.piece for seat in seats if seat]),
            )
        )

    # The result

    def motion(self, seconds: float) -> Motion:
        """It must have been cued, and have acted until after the end."""
        assert self._zero is not None
        subject, time_s = self.style.subject, knot_times_s(seconds)
        kept = np.rint(time_s * RATE_HZ).astype(np.intp).clip(1 - self._zero) + self._zero - 1
        pose = Pose(subject, len(time_s))
        np.take(
            np.concatenate([take.channels for take in self.takes], axis=1), kept, axis=1, out=pose.channels
        )
        lengths = [len(take.speed_mps) for take in self.takes]
        keyed = np.repeat([float(take.keyed) for take in self.takes], lengths)[kept]
        seated = np.repeat([float(take.leaves.posture == "sit") for take in self.takes], lengths)[kept]
        pose.lean += smooth(keyed, 0.3) * stand.breathing_rad(self.style, time_s)
        sway_rad = smooth(seated, 0.3) * self.style.uniform("seated sway", 0.001, 0.008)
        for angle, gain in (
            (pose.lean, 1),
            (pose.side_lean, 0.6),
            (pose.nod, 5),
            *zip(pose.elbow, (3, 3), strict=True),
        ):
            angle += gain * sway_rad * wander(time_s, self.rng, 1.5)
        joints_m = solve_joints(subject, np.ascontiguousarray(pose.channels.T))
        speed_mps = np.concatenate([take.speed_mps for take in self.takes])[kept]
        furniture = self.stage.furniture
        knots = resting_bones(subject, joints_m, furniture)
        progress = np.array([speed_mps, pose.step_rate_hz])
        return Motion(subject, self._script(seconds), knots, join_bones, progress, furniture)

    def _script(self, seconds: float) -> Script:
        starts: dict[float, str] = {}
        for at, name in (label for take in self.takes for label in take.labels):
            if (start_s := max((at - (self._zero or 0)) / RATE_HZ, 0.0)) < seconds:
                starts[start_s] = name
        names, changes_s = [starts.pop(0.0, "stand")], []
        for (start_s, name), end_s in zip(starts.items(), [*starts, math.inf][1:], strict=True):
            if name != names[-1] and (name != "stand" or end_s - start_s > _SHORTEST_STAND_S):
                names.append(name)
                changes_s.append(start_s)
        return Script(seconds, tuple(names), tuple(changes_s))


def _times_s(seconds: float) -> np.ndarray:
    return np.arange(max(round(seconds * RATE_HZ), 2)) / RATE_HZ
