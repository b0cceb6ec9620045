"""Times loading and following a 24-hour, 10 Hz drive in each kind of trajectory file."""

import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

import numpy as np
from gnuradio.gnsslab.io.trajectory import read_trajectory


def follow(path: Path) -> str:
    began, began_cpu = time.perf_counter(), time.process_time()
    motion = read_trajectory(path, 0)
    loaded, loaded_cpu = time.perf_counter(), time.process_time()
    for first_s in range(0, 86_400, 6):  # the simulator's knots
        motion.ecef(first_s + np.arange(181) / 30)
    peak_mb = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    return (
        f"{path.name:12}{path.stat().st_size / 1e6:4.0f} MB  load {loaded - began:.1f} s "
        f"({loaded_cpu - began_cpu:.1f} s of CPU)  follow {time.process_time() - loaded_cpu:.1f} s"
        f"  peak {peak_mb:.0f} MB"
    )


def main() -> None:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    tracks = import_module("support.tracks")
    time_s = np.arange(864_001) / 10
    drive = tracks.places(5e3 * np.sin(time_s / 200), 4e3 * np.sin(time_s / 330), time_s / 1e3)
    noise = np.random.default_rng(0).normal(size=drive.shape)
    kinds = {
        "nmea": tracks.nmea(time_s, drive),
        "gpx": tracks.gpx(time_s, drive),
        "kml": tracks.kml(time_s, drive),
        "rtklib.pos": tracks.rtklib(time_s, drive),
        "android.txt": tracks.gnss_logger(time_s, drive),
        "noisy.csv": tracks.table(time_s, drive + noise * [[5e-6], [5e-6], [1]]),
        "dated.csv": tracks.table(time_s, drive, tracks.NOON),
        "seconds.csv": tracks.table(time_s, drive),
        "ecef.csv": tracks.headerless(time_s, drive),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, lines in kinds.items():
            path = tracks.save(Path(folder, name), lines)
            subprocess.run([sys.executable, __file__, path], check=True)
            path.unlink()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(follow(Path(sys.argv[1])))
    else:
        main()
