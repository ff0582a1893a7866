# SPDX-License-Identifier: GPL-2.0
"""The machine under test: running commands on it, and what it says of itself."""
import glob
import os
import re
import shlex
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from .privacy import anonymous
from .results import Broken

PATIENCE = 600
DEVICES = "/sys/bus/event_source/devices"
SETTINGS = ("perf_event_paranoid", "perf_event_max_sample_rate", "perf_cpu_time_max_percent",
            "nmi_watchdog")
CPUINFO = ("vendor_id", "model name", "cpu family", "model", "stepping", "microcode",
           "CPU implementer", "CPU part", "CPU variant", "CPU revision")
# Without the user's configuration, and without asking a server for symbols.
ENVIRONMENT = {"LC_ALL": "C", "PERF_CONFIG_NOSYSTEM": "1", "PERF_CONFIG_NOGLOBAL": "1",
               "PERF_PAGER": "cat", "DEBUGINFOD_URLS": ""}


def cpus_of(text):
    ranges = [part.split("-") for part in text.split(",") if part]
    return {cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)}


class Machine:
    """Commands run in `folder`. Only execute() and read() touch the machine."""

    def __init__(self, perf, folder, cpu):
        self.perf_path, self.folder, self.cpu = perf, Path(folder), cpu
        self.env = {**os.environ, **ENVIRONMENT, "HOME": str(folder)}
        self.env.pop("PERF_CONFIG", None)

    def execute(self, argv):
        """Returns the exit status, stdout and stderr."""
        with subprocess.Popen(argv, cwd=self.folder, env=self.env, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, errors="replace",
                              start_new_session=True) as child:
            try:
                out, err = child.communicate(timeout=PATIENCE)
            except BaseException:
                os.killpg(child.pid, signal.SIGKILL)
                raise
        return child.returncode, out, err

    def read(self, pattern):
        """Returns {path: text} of the files that match."""
        found = {}
        for path in sorted(glob.glob(pattern)):
            with suppress(OSError):
                found[path] = Path(path).read_text(errors="replace").strip()
        return found

    def value(self, path):
        return self.read(path).get(path)

    def perf(self, log, *args):
        """Runs perf, and adds the command and its messages, made anonymous, to the list `log`."""
        args = [str(arg) for arg in args]
        entry = {"command": shlex.join(["perf", *args]), "status": None, "stderr": ""}
        log.append(entry)
        try:
            status, out, err = self.execute([self.perf_path, *args])
        except subprocess.TimeoutExpired:
            raise Broken(f"perf {args[0]} did not end in {PATIENCE} s") from None
        entry.update(status=status, stderr=anonymous(err).strip())
        return subprocess.CompletedProcess(args, status, out, err.strip())

    def setting(self, name):
        return self.value(f"/proc/sys/kernel/{name}")

    def pmus(self):
        return [path.split("/")[-2] for path in self.read(f"{DEVICES}/*/type")]

    def core_pmus(self):
        """Returns {name: whether it counts on our CPU}."""
        listed = {path.split("/")[-2]: self.cpu in cpus_of(text)
                  for path, text in self.read(f"{DEVICES}/*/cpus").items()}
        return {"cpu": True} if "cpu" in self.pmus() else listed

    def sampling_pmus(self):
        """Those of SPE, IBS and PEBS."""
        pebs = [path.split("/")[-3] for path in self.read(f"{DEVICES}/*/events/mem-loads")]
        return pebs + [name for name in self.pmus() if name.startswith(("arm_spe_", "ibs_op"))]

    def largest_cache_kib(self):
        sizes = self.read(f"/sys/devices/system/cpu/cpu{self.cpu}/cache/index*/size").values()
        return max((int(size.rstrip("K")) for size in sizes if size), default=None)

    def free_mib(self):
        """What is available, or a container's limit if that is less."""
        found = re.findall(r"MemAvailable: +(\d+)", self.value("/proc/meminfo") or "")
        limit = self.value("/sys/fs/cgroup/memory.max") or ""
        sizes = [int(kib) >> 10 for kib in found] + ([int(limit) >> 20] if limit.isdigit() else [])
        return min(sizes, default=None)

    def processor(self):
        for block in (self.value("/proc/cpuinfo") or "").split("\n\n"):
            fields = dict(re.findall(r"(?m)^(\S.*?)\s*: ?(.*)$", block))
            if fields.get("processor") == str(self.cpu):
                return {key: anonymous(fields[key]) for key in CPUINFO if key in fields}
        return None

    def describe(self):
        """Only these facts go into the result, and none of them names the machine."""
        def said(*argv):
            return anonymous(self.execute(list(argv))[1].strip())

        return {
            "arch": said("uname", "-m"), "kernel": said("uname", "-r"),
            "perf": said(self.perf_path, "version"), "processor": self.processor(),
            "cpus": self.value("/sys/devices/system/cpu/online"), "cpu": self.cpu,
            "nodes": self.value("/sys/devices/system/node/online"),
            "smt": self.value("/sys/devices/system/cpu/smt/active"),
            "largest_cache_kib": self.largest_cache_kib(), "page_size": os.sysconf("SC_PAGESIZE"),
            "huge_pages": self.value("/sys/kernel/mm/transparent_hugepage/enabled"),
            "pmus": sorted({*self.core_pmus(), *self.sampling_pmus()}),
            "root": said("id", "-u") == "0",
            "settings": {name: self.setting(name) for name in SETTINGS}}
