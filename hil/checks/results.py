"""A validation's verdicts, as JSON and as a page."""

import itertools
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hil.checks.findings import Finding, all_pass
from hil.checks.models import ModelResult
from hil.device.console import Version
from simradar.errors import InputError
from simradar.files import write_text
from simradar.learn.model import Model
from simradar.radar import Radar
from simradar.report.comparison import distributions, example_pair
from simradar.report.page import write_page
from simradar.sim2real.compare import Comparison

RESULTS_FILE, REPORT_FILE = "results.json", "report.html"
MARKS = {RESULTS_FILE: b'"checks"', REPORT_FILE: b"Board validation"}  # by which each is known as ours


@dataclass(frozen=True)
class Validation:
    folder: Path
    radar: Radar
    firmware: Version
    link: list[Finding]
    models: dict[str, tuple[Model, ModelResult]]
    simulator: list[Finding]
    comparison: Comparison | None
    recordings: list[Path]

    @property
    def checks(self) -> dict[str, bool]:
        return {
            "link": all_pass(self.link),
            "models": all(all_pass(result.findings) for _, result in self.models.values()),
            "simulator": all_pass(self.simulator),
        }

    @property
    def passed(self) -> bool:
        return all(self.checks.values())

    def to_json(self) -> dict[str, Any]:
        return {
            "format_version": 1,
            "passed": self.passed,
            "checks": self.checks,
            "emulated": self.firmware.emulated,
            "firmware": str(self.firmware),
            "radar": self.radar.name,
            "link": list(map(asdict, self.link)),
            "models": {
                run: {
                    **model.card.model_dump(mode="json", include={"network", "task", "sources"}),
                    "passed": all_pass(result.findings),
                    "findings": list(map(asdict, result.findings)),
                    "score": result.score and result.score.summary(),
                    "latency_ms": result.latency_ms,
                }
                for run, (model, result) in self.models.items()
            },
            "simulator": list(map(asdict, self.simulator)),
            "comparison": self.comparison and self.comparison.to_json(),
            "recordings": [path.relative_to(self.folder).as_posix() for path in self.recordings],
        }

    def write(self) -> None:
        results, figures = self.to_json(), {}
        if comparison := self.comparison:
            for activity, pair in comparison.samples.items():
                figures[activity] = (
                    distributions(pair, comparison.points_against_range.get(activity)),
                    example_pair(comparison.examples[activity], "points"),
                )
        write_page(
            self.folder / REPORT_FILE, "board.html", mount=self.radar.mount, figures=figures, **results
        )
        write_text(self.folder / RESULTS_FILE, json.dumps(results, indent=1))


def make_room(folder: Path) -> None:
    """Move an earlier validation's results aside, under a number. Other work is never touched."""
    present = [path for name in (RESULTS_FILE, REPORT_FILE) if (path := folder / name).exists()]
    if not present:
        return
    if not all(MARKS[path.name] in path.read_bytes() for path in present):
        raise InputError(f"{folder}: holds results that are not a validation's. Use another --out.")
    taken = {path.stem for path in folder.iterdir()}
    number = next(n for n in itertools.count(1) if not taken & {f"results-{n}", f"report-{n}"})
    for path in present:
        path.rename(path.with_stem(f"{path.stem}-{number}"))
