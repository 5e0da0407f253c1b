"""Files in other people's formats, written here from their layouts."""

import struct

import numpy as np
from PIL import Image

from simradar.data.importing import read_pieces
from simradar.data.options import ImportOptions
from simradar.data.recording import joined

MESSAGE = """header: \n  seq: 7
  stamp: \n    secs: {secs}
    nsecs:  27992418
  frame_id: "ti_mmwave"
point_id: {}
x: {}
y: {}
z: {}
range: 9.9
velocity: {}
doppler_bin: 8
bearing: -73.3
intensity: {}
---
"""
SDK_3_CFG = """
channelCfg 15 7 0
profileCfg 0 61 50 6 42 0 0 60 1 64 2000 0 0 30
chirpCfg 0 0 0 0 0 0 0 1
chirpCfg 1 1 0 0 0 0 0 2
chirpCfg 2 2 0 0 0 0 0 4
frameCfg 0 2 16 0 100 1 0
cfarCfg -1 0 2 8 4 3 0 15 1
"""
MMGAIT_HEADER = "Frame #,# Obj,X,Y,Z,Doppler,{},y,m,d,h,m,s\n"


def read(format, path, **options):
    """One file as a recording, and the reader's notes."""
    notes = []
    return joined(read_pieces(format, path, ImportOptions(**options), notes.append)), " ".join(notes)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def walker(frames=160, speed_mps=1.0):
    """Rows of frame, x, y, z, velocity and SNR: six points a frame at 20 Hz, turning every 4 s."""
    rng, frame = np.random.default_rng(0), np.repeat(np.arange(frames), 6)
    phase_s = frame / 20 % 8
    y = 1.5 + speed_mps * np.minimum(phase_s, 8 - phase_s)
    means = np.stack([0 * y, y, 0 * y, np.where(phase_s < 4, speed_mps, -speed_mps), 0 * y + 20], axis=1)
    return np.c_[frame, rng.normal(means, [0.15, 0.1, 0.3, 0.3, 3]).round(3)]


def write_table(path, rows, header="frame,x,y,z,v,snr"):
    return write(path, "\n".join([header, *(",".join(map(str, row)) for row in np.asarray(rows).tolist())]))


def radhar_text(rows, secs=1561864197):
    """Rows of point id, x, y, z, velocity and intensity."""
    return "".join(MESSAGE.format(*row, secs=secs) for row in rows)


def packet(frame, tlvs, version=0x02010004, platform=0xA1443, clock=0, padding=b"\xaa"):
    body = bytes(4 * (platform != 0xA1443))
    body += b"".join(struct.pack("<II", kind, len(payload)) + payload for kind, payload in tlvs.items())
    body += (padding * 32)[: -(36 + len(body)) % 32]
    header = struct.pack("<7I", version, 36 + len(body), platform, frame, clock, 0, len(tlvs))
    return b"\x02\x01\x04\x03\x06\x05\x08\x07" + header + body


def fixed_tlv(*points):
    """Each is range bin, Doppler bin, peak, and x, y, z in 512ths of a metre."""
    return {1: struct.pack("<HH", len(points), 9) + b"".join(struct.pack("<HhHhhh", *p) for p in points)}


def jet_picture(path, levels):
    """MATLAB's jet(256), built the way that MATLAB builds it."""
    ramp = np.r_[np.arange(1, 65) / 64, np.ones(63), np.arange(64, 0, -1) / 64]
    table = np.zeros((512, 3))
    for channel, start in enumerate((96, 32, -32)):
        table[np.arange(191) + start, channel] = ramp
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray((255 * table[levels]).astype(np.uint8)).save(path)
    return path
