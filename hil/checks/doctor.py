"""From the cable to the points, one step at a time, as far as the first thing that is wrong."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from hil.checks.findings import Finding
from hil.checks.link import check_link
from hil.device.board import Board, runnable_cfg
from hil.device.ports import COMMAND_BAUD, DATA_BAUD, find_ports, open_port
from simradar.errors import InputError
from simradar.radar import Radar

LISTEN_S = 3.0


def examine(
    device: str | None = None, data_port: str | None = None, radar: str | Path | Radar = "iwr1443"
) -> Iterator[Finding]:
    radar, step = Radar.load(radar), "configuration"
    try:
        runnable_cfg(radar)
        yield Finding(step, True, f"'{radar.name}' is within the chip's limits")
        step = "ports"
        device, data_port = find_ports(device, data_port)
        open_port(device, COMMAND_BAUD).close()
        open_port(data_port, DATA_BAUD).close()
        yield Finding(step, True, f"commands on {device}, data on {data_port}")
        step = "firmware"
        with Board(device, data_port) as board:
            yield Finding(step, True, str(board.firmware))
            step = "start"
            board.start(radar)
            yield Finding(
                step, True, f"every command was accepted, as written for SDK {board.firmware.demo.sdk}"
            )
            kept = (
                "this board's is in use" if board.calibration else "none is kept; `hil calibrate` measures it"
            )
            yield Finding("calibration", None, kept)
            step = "packets"
            run = list(itertools.islice(board.arrivals(), max(6, round(LISTEN_S * radar.frame_rate_hz))))
            points, parser = sum(arrival.packet.point_count for arrival in run), board.stream.parser
            detail = f"{len(run)} whole, with {points} points; {parser.damaged} damaged"
            yield Finding(step, True, f"{detail}; {parser.junk_bytes} stray bytes")
            if not points and radar.detection.clutter_removal:
                yield Finding(
                    "points", None, "none, as clutter removal hides what is still. Walk in front of it"
                )
            yield from check_link(radar, [run], board.firmware.speed)
    except InputError as error:
        yield Finding(step, False, str(error))
