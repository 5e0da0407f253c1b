"""The `hil` command."""

import signal

from hil.cli.commands import app
from hil.errors import STOP_SIGNALS
from simradar.cli.common import run


def main() -> None:
    for number in STOP_SIGNALS:  # so that the sensor is stopped however the command ends
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    run(app)
