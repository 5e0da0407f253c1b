"""From the cable to the points, one step at a time, as far as the first thing that is wrong."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from hil.checks.findings import Finding
from hil.checks.link import check_link
from hil.device.board import Board
from hil.device.ports import COMMAND_BAUD, DATA_BAUD, find_ports, open_port
from hil.device.radar_choice import check_ahead
from simradar.errors import InputError
from simradar.radar import Radar

LISTEN_S = 3.0


def examine(
    device: str | None = None,
    data_port: str | None = None,
    radar: str | Path | Radar | None = None,
    board: str | None = None,
) -> Iterator[Finding]:
    """By default the board runs its preset. `board` says which board it is, where its firmware cannot."""
    given, step = None if radar is None else Radar.load(radar, board), "configuration"
    try:
        if given:
            check_ahead(given)
        step = "ports"
        device, data_port = find_ports(device, data_port)
        open_port(device, COMMAND_BAUD).close()
        open_port(data_port, DATA_BAUD).close()
        yield Finding(step, True, f"commands on {device}, data on {data_port}")
        step = "firmware"
        with Board(device, data_port, board) as live:
            yield Finding(step, True, f"{live.firmware}, on an {' or '.join(b.name for b in live.boards)}")
            step = "configuration"
            radar = live.radar_for(radar)
            whose = "" if given else ", the preset for this board and firmware,"
            yield Finding(step, True, f"'{radar.name}'{whose} is within the chip's limits")
            step = "start"
            live.start(radar)
            yield Finding(step, True, "every command was accepted")
            kept = (
                "this board's is in use" if live.calibration else "none is kept; `hil calibrate` measures it"
            )
            yield Finding("calibration", None, kept)
            step = "packets"
            run = list(itertools.islice(live.arrivals(), max(6, round(LISTEN_S * radar.frame_rate_hz))))
            points, parser = sum(arrival.packet.point_count for arrival in run), live.stream.parser
            detail = f"{len(run)} whole, with {points} points; {parser.damaged} damaged"
            yield Finding(step, True, f"{detail}; {parser.junk_bytes} stray bytes")
            if not points and radar.detection.clutter_removal:
                yield Finding(
                    "points", None, "none, as clutter removal hides what is still. Walk in front of it"
                )
            yield from check_link(radar, [run], live.firmware.speed)
    except InputError as error:
        yield Finding(step, False, str(error))
