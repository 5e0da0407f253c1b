"""The network behind the ready-made models: it is told the radar, and remembers a few seconds."""

import torch
from torch import Tensor, nn

from kinematics import JOINTS
from simradar.learn.inputs.preprocessing import ANY_RADAR_RATE_HZ
from simradar.learn.networks.base import Network
from simradar.learn.networks.points import CosineHead, packed

POINT_WIDTH, TIME_WIDTH, EMBEDDING = 64, 96, 128
POINT_FEATURES, FRAME_FEATURES = 12, 14
BEATS, BEATS_HZ = 8, torch.linspace(0.4, 4.6, 22)  # learned series whose spectra are taken too, and where
DILATIONS = (1, 2, 4, 8)
UNFOLDED_MPS = 20.0  # stands for the top speed of a radar that is not known


class _AlongTime(nn.Conv2d):
    """Over (window, step, feature). A 2-D layer of height one has the fastest kernels on a CPU."""

    def __init__(self, inputs: int, taps: int = 1, dilation: int = 1) -> None:
        super().__init__(inputs, TIME_WIDTH, (1, taps), 1, (0, dilation * (taps // 2)), (1, dilation))

    def forward(self, series: Tensor) -> Tensor:
        return super().forward(series.unsqueeze(1).permute(0, 3, 1, 2)).squeeze(2).transpose(1, 2)


class _Residual(nn.Sequential):
    def __init__(self, dilation: int) -> None:
        layers = _AlongTime(TIME_WIDTH, 3, dilation), nn.ReLU(), _AlongTime(TIME_WIDTH)
        super().__init__(nn.LayerNorm(TIME_WIDTH), *layers)

    def forward(self, series: Tensor) -> Tensor:
        return series + super().forward(series)


class _Spectra(nn.Module):
    """The power spectra of some series over all frames. Convolutions take long to learn to hear a rhythm."""

    def __init__(self, series: int) -> None:
        super().__init__()
        self.out = nn.Linear(series * len(BEATS_HZ), TIME_WIDTH)

    def forward(self, series: Tensor, seen: Tensor) -> Tensor:
        """`series` is (window, frame, feature) and `seen` (window, frame, 1). Later frames weigh more."""
        frames = series.shape[1]
        time = torch.arange(frames, device=series.device)
        weight = seen * ((time + 1) / frames).sqrt()[:, None]
        total = weight.sum(1, keepdim=True).clamp(min=1)
        swing = (series - (series * weight).sum(1, keepdim=True) / total) * weight
        swing = swing / (swing.square().sum(1, keepdim=True) + 1e-3).sqrt()
        turn = 2 * torch.pi / ANY_RADAR_RATE_HZ * BEATS_HZ.to(series.device)[:, None] * time
        power = (turn.cos() @ swing).float().square() + (turn.sin() @ swing).float().square()
        return self.out((power.log1p() - 0.6).flatten(1))


class MotionNetwork(Network):
    """A set encoder for each frame, then convolutions over the window and the memory before it.

    It can also give the body's pose, which as a second target teaches it where the limbs are.
    """

    sees = "points"
    any_radar = True
    learning_rate = 3e-4  # these two suit going on from the ready-made weights
    windows_to_converge = 8_000

    def __init__(self, frames: int, bins: int, classes: int) -> None:
        super().__init__()
        self.window_steps = (frames + 1) // 2
        self.point = nn.Sequential(
            nn.Linear(POINT_FEATURES, POINT_WIDTH),
            nn.ReLU(inplace=True),
            nn.Linear(POINT_WIDTH, POINT_WIDTH),
            nn.ReLU(inplace=True),
        )
        self.pair = _AlongTime(2 * (2 * POINT_WIDTH + FRAME_FEATURES))
        self.beats = nn.Linear(2 * POINT_WIDTH, BEATS)
        self.spectra = _Spectra(BEATS + POINT_FEATURES + 1)
        self.rhythm = nn.Sequential(*map(_Residual, DILATIONS), nn.LayerNorm(TIME_WIDTH))
        self.summary = nn.Sequential(
            nn.Dropout(0.1),
            nn.Linear(5 * TIME_WIDTH, 2 * EMBEDDING),
            nn.ReLU(inplace=True),
            nn.Linear(2 * EMBEDDING, EMBEDDING),
        )
        self.head = CosineHead(EMBEDDING, classes, bias=False)
        self.pose = nn.Linear(TIME_WIDTH, 3 * len(JOINTS))

    def embed(self, signal: Tensor, summary: Tensor) -> Tensor:
        return self._pooled(*self._steps(signal, summary), summary)

    def posed(self, signal: Tensor, summary: Tensor) -> tuple[Tensor, Tensor]:
        steps, rhythms = self._steps(signal, summary)
        return self.head(self._pooled(steps, rhythms, summary)), 0.2 * self.pose(steps).unflatten(2, (-1, 3))

    def _pooled(self, steps: Tensor, rhythms: Tensor, summary: Tensor) -> Tensor:
        seen = (_paired(summary[..., :1]).sum(2, keepdim=True) > 0).float()
        remembered = (steps * seen).sum(1) / seen.sum(1).clamp(min=1)
        window = steps[:, -self.window_steps :]
        return self.summary(
            torch.cat([window.mean(1), window.amax(1), window[:, -1], remembered, rhythms.float()], 1)
        )

    def _steps(self, points: Tensor, body: Tensor) -> tuple[Tensor, Tensor]:
        """(window, every other frame, feature), and (window, feature) for the rhythms."""
        count, range_m, speed_mps, radial_mps, mounted, mount_m, tilt_deg, top_mps, step_mps, rate_hz = (
            body.unbind(-1)
        )
        (windows, frames), seen, total = count.shape, (count > 0).float(), count.sum(1, keepdim=True)
        middle_m = (points[..., 2].sum((1, 2))[:, None] / total.clamp(min=1)).expand_as(count)
        span_mps = 2 * torch.where(top_mps > 0, top_mps, UNFOLDED_MPS)
        frame, (across, along, height, velocity, intensity) = packed(points, count)
        at = torch.stack([middle_m, range_m, radial_mps, mounted, mount_m, span_mps], -1).flatten(0, 1)[frame]
        middle, distance, radial, known, mount, span = at.unbind(1)
        bearing = torch.atan2(height - mount, (distance + along).abs() + 0.1)
        own = velocity - radial * bearing.cos()
        own = own - span * (own / span).round()  # speeds alias, and the track's does not
        features = [
            across * 3,
            along * 4,
            known * (height + 0.1),
            (height - middle) * 3,
            bearing.sin() * 2,
            velocity,
            (velocity * 4).tanh(),
            own * 1.5,
            own.abs() * 1.5,
            (velocity.abs() * 6).clamp(max=1),
            intensity / 8,
            across.abs() * 3,
        ]
        plain = torch.stack(features, 1)
        encoded = self.point(plain).float()
        empty = encoded.new_zeros(windows * frames, POINT_WIDTH)
        index = frame.unsqueeze(1).expand_as(encoded)
        mean = empty.scatter_add(0, index, encoded) / count.reshape(-1, 1).clamp(min=1)
        peak = empty.scatter_reduce(0, index, encoded, "amax")
        usual = (total / seen.sum(1, keepdim=True).clamp(min=1)).log1p()
        context = [
            seen,
            seen * (count.log1p() - usual) * 2,
            seen * (usual - 2),
            seen * (range_m - 3) / 2,
            seen * speed_mps * 2,
            seen * radial_mps * 2,
            seen * (speed_mps * 4).tanh(),
            mounted,
            mounted * (mount_m - 1.5),
            mounted * tilt_deg / 45,
            (top_mps > 0).float(),
            4 / span_mps,
            step_mps * 3,
            (rate_hz / 10).clamp(min=0.1).log(),
        ]
        pooled = torch.cat([mean, peak], 1).reshape(windows, frames, -1)
        sums = plain.new_zeros(windows * frames, POINT_FEATURES).scatter_add(
            0, index[:, :POINT_FEATURES], plain
        )
        means = sums.reshape(windows, frames, -1) / count.clamp(min=1).unsqueeze(2)
        series = torch.cat([means, count.log1p().unsqueeze(2), self.beats(pooled).float()], 2)
        steps = self.rhythm(self.pair(_paired(torch.cat([pooled, torch.stack(context, -1)], 2))).float())
        return steps, self.spectra(series, seen.unsqueeze(2))


def _paired(series: Tensor) -> Tensor:
    """(window, frame, feature) with each two frames side by side. An odd first frame is dropped."""
    return series[:, series.shape[1] % 2 :].unflatten(1, (-1, 2)).flatten(2)
