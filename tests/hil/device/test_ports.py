import errno

import pytest
import serial
from serial.tools.list_ports_common import ListPortInfo

from hil import BoardError
from hil.device.ports import CP2105, XDS110, find_ports, open_port

# Command port, then data port, each as name, location and description.
SYSTEMS = {
    "linux": [("/nowhere/ttyACM3", "1-2:1.0", "XDS110"), ("/nowhere/ttyACM1", "1-2:1.3", "XDS110")],
    "macos": [("/nowhere/cu.usbmodemR10310411", "20-1", ""), ("/nowhere/cu.usbmodemR10310414", "20-1", "")],
    "windows": [
        ("COM9", "1-4:x.0", "Application/User UART"),
        ("COM8", None, "XDS110 Class Auxiliary Data Port"),
    ],
    "linux CP2105": [("/nowhere/ttyUSB1", "1-2:1.0", "CP2105"), ("/nowhere/ttyUSB0", "1-2:1.1", "CP2105")],
    "macos CP2105": [
        ("/nowhere/cu.usbserial-00ED0", "20-1", "CP2105"),
        ("/nowhere/cu.usbserial-00ED1", "20-1", "CP2105"),
    ],
    "windows CP2105": [
        ("COM7", None, "CP2105: Enhanced COM Port"),
        ("COM6", None, "CP2105: Standard COM Port"),
    ],
}


@pytest.fixture
def plug_in(monkeypatch):
    def plug(*described):
        ports = [ListPortInfo(name, skip_link_detection=True) for name, _, _ in described]
        for port, (_, location, description) in zip(ports, described, strict=True):
            port.location, port.description, port.serial_number = location, description, "R1031041"
            port.vid, port.pid = CP2105 if "CP2105" in description else XDS110
        monkeypatch.setattr("hil.device.ports.comports", lambda: ports[::-1])
        return ports[0].device, ports[1].device

    return plug


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_data_port_is_found_and_a_swap_is_named(plug_in, system):
    command, data = plug_in(*SYSTEMS[system])
    assert find_ports(command) == find_ports() == (command, data)
    with pytest.raises(BoardError, match=f"is the data port. Use --device {command}"):
        find_ports(data)


def test_a_probe_comes_before_a_bridge_that_may_be_anything(plug_in):
    assert plug_in(*SYSTEMS["linux"], *SYSTEMS["linux CP2105"]) == find_ports()
    assert find_ports("/nowhere/ttyUSB1")[1] == "/nowhere/ttyUSB0"


def test_two_boards_with_one_serial_number_are_kept_apart(plug_in):
    pair = plug_in(
        *SYSTEMS["linux"], ("/nowhere/ttyACM0", "1-3:1.0", ""), ("/nowhere/ttyACM2", "1-3:1.3", "")
    )
    assert find_ports(pair[0]) == pair
    with pytest.raises(BoardError, match="--device"):
        find_ports()
    with pytest.raises(
        BoardError, match=r"does not exist\. Boards found: /nowhere/ttyACM0, /nowhere/ttyACM3"
    ):
        find_ports("/nowhere/ttyACM7")


@pytest.mark.parametrize(("code", "way_out"), [(errno.EACCES, "dialout"), (errno.ENOENT, "no such port")])
def test_a_port_that_will_not_open_says_why(monkeypatch, code, way_out):
    def refuse(*_, **__):
        raise serial.SerialException(code, "could not open port")

    monkeypatch.setattr(serial, "Serial", refuse)
    with pytest.raises(BoardError, match=way_out):
        open_port("/nowhere/port", 115_200)


def test_a_port_in_use_is_named(emulator):
    device = emulator().device
    with open_port(device, 115_200), pytest.raises(BoardError, match="another program"):
        open_port(device, 115_200)
