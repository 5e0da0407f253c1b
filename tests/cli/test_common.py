import subprocess
import sys

GREEDY = """
import signal, time
try:
    signal.raise_signal(signal.SIGINT)
    time.sleep(0.1)
except BaseException:
    pass
"""
PROGRAM = """
import signal, time
from simradar.cli.common import run
signal.signal(signal.SIGINT, signal.default_int_handler)
run(lambda: (__import__("greedy"), [time.sleep(0.02) for _ in range(200)]))
"""


def test_ctrl_c_outlives_a_library_that_swallows_it_while_loading(tmp_path):
    (tmp_path / "greedy.py").write_text(GREEDY)
    (tmp_path / "program.py").write_text(PROGRAM)
    ended = subprocess.run([sys.executable, tmp_path / "program.py"], capture_output=True, text=True)
    assert ended.stderr.endswith("KeyboardInterrupt\n")
