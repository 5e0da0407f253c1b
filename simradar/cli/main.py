"""The `simradar` command."""

from simradar.cli import adapting, comparing, generating, importing, inspecting, learning, people
from simradar.cli.common import new_app, run

app = new_app("Simulate people for mmWave radar, and train gait models that work on real recordings.")
for group in (generating, inspecting, importing, learning, people, comparing, adapting):
    app.add_typer(group.app)


def main() -> None:
    run(app)
