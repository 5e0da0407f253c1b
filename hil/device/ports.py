"""Finding and opening the two serial ports of a board's USB bridge: an XDS110 probe or a CP2105."""

import errno
import os
import re
from collections.abc import Sequence
from pathlib import Path

import serial
from serial.tools.list_ports import comports
from serial.tools.list_ports_common import ListPortInfo

from hil.errors import BoardError

XDS110, CP2105 = (0x0451, 0xBEF3), (0x10C4, 0xEA70)
DATA_INTERFACES = {XDS110: 3, CP2105: 1}
COMMAND_BAUD, DATA_BAUD = 115_200, 921_600
POLL_S = 0.01
WRITE_TIMEOUT_S = 2.0


def find_ports(device: str | None = None, data_port: str | None = None) -> tuple[str, str]:
    """The command port and its data port. With no device, those of the only board plugged in."""
    if device and data_port:
        if _same(device, data_port):
            raise BoardError(f"{device}: the command port and the data port must differ.")
        return device, data_port
    for interface in DATA_INTERFACES.values():
        if (
            device
            and "-if00" in device
            and Path(by_id := device.replace("-if00", f"-if{interface:02}")).exists()
        ):
            return device, by_id
    probes = [port for port in comports() if (port.vid, port.pid) in DATA_INTERFACES]
    commands = [port for port in probes if not _is_data(port)]
    if device is None:
        # Many other devices have a CP2105, so one counts only where there is no TI probe.
        likely = [port for port in commands if (port.vid, port.pid) == XDS110] or commands
        if len(likely) != 1:
            raise BoardError(_which_boards(commands) + " Name the command port with --device.")
        device = likely[0].device
    given = next((port for port in probes if _same(port.device, device)), None)
    if given is None:
        what = "is not a port of an XDS110 or a CP2105" if Path(device).exists() else "does not exist"
        raise BoardError(f"{device} {what}. {_which_boards(commands)} --data-port names any other pair.")
    partners = [port for port in probes if port is not given and _share_a_probe(port, given)]
    if not data_port and len(partners) != 1:
        raise BoardError(f"{device}: cannot tell which data port belongs to it. Name it with --data-port.")
    if partners and _is_data(given):
        raise BoardError(f"{device} is the data port. Use --device {partners[0].device}.")
    return device, data_port or partners[0].device


def _same(first: str, second: str) -> bool:
    """Through symbolic links, Windows' letter case, and macOS's two names for each port."""

    def key(name: str) -> str:
        return os.path.realpath(name).lower().replace("/tty.", "/cu.") if "/" in name else name.lower()

    return key(first) == key(second)


def _is_data(port: ListPortInfo) -> bool:
    """By its USB interface. Port numbers shift, and on Windows the data port may have the lower one."""
    is_probe = (port.vid, port.pid) == XDS110
    if interface := re.search(r":\w\.(\d)$", port.location or ""):
        return int(interface[1]) == DATA_INTERFACES[XDS110 if is_probe else CP2105]
    # Each of macOS's drivers ends the name in its own way.
    if re.search(r"usbmodem|usbserial|SLAB", port.device):
        return bool(re.search(r"usbmodem.*4$|usbserial.*1$|SLAB.*\d$", port.device))
    return ("Auxiliary Data" if is_probe else "Standard") in port.description


def _share_a_probe(first: ListPortInfo, second: ListPortInfo) -> bool:
    """Probes can leave the factory with one serial number, so the USB socket counts too, where known."""
    sockets = {port.location.partition(":")[0] for port in (first, second) if port.location}
    return (first.pid, first.serial_number) == (second.pid, second.serial_number) and len(sockets) < 2


def _which_boards(commands: Sequence[ListPortInfo]) -> str:
    if not commands:
        return "No TI board is plugged in: check the USB cable, or try --emulate."
    return f"Boards found: {', '.join(port.device for port in commands)}."


def open_port(name: str, baud: int) -> serial.Serial:
    try:
        return serial.Serial(name, baud, timeout=POLL_S, write_timeout=WRITE_TIMEOUT_S, exclusive=True)
    except serial.SerialException as error:
        raise BoardError(f"{name}: {_why_not_open(error)}") from None


def _why_not_open(error: serial.SerialException) -> str:
    # On Windows there is no errno, and a port in use is reported as a PermissionError.
    if error.errno == errno.ENOENT or "FileNotFoundError" in str(error):
        return "no such port. Port numbers shift when a board is plugged in again; `hil doctor` finds it."
    if error.errno == errno.EACCES:
        return "permission denied. Run `sudo usermod -aG dialout $USER`, then log in again."
    if error.errno in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return "in use by another program. Close the Demo Visualizer, a terminal or ModemManager."
    return f"not a working serial port ({error})."
