# SPDX-License-Identifier: GPL-2.0
"""The command line, the lines that it prints, and the result file."""
import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import Counter
from pathlib import Path

from . import checks, workload
from .machine import Machine
from .results import FAIL, NOTHING, PASS, SKIP, overall

ENDINGS = {PASS: "PASSED", FAIL: "FAILED", NOTHING: "NOTHING CHECKED, so this is no pass"}


def refuse(message):
    print(f"check-hardware: {message}", file=sys.stderr)
    sys.exit(2)


def parse_arguments():
    allowed = sorted(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(prog="check-hardware", description="See docs/hardware.md.")
    parser.add_argument("--perf", required=True)
    parser.add_argument("--result", type=Path, required=True)
    # The first CPU tends to take the most interrupts.
    parser.add_argument("--cpu", type=int, default=allowed[:2][-1])
    parser.add_argument("--only", default="")
    args = parser.parse_args()

    perf = shutil.which(os.path.expanduser(args.perf))
    if not perf:
        refuse(f"PERF: there is no program {args.perf}")
    args.perf, args.result = os.path.abspath(perf), Path(os.path.expanduser(args.result))
    if args.cpu not in allowed:
        refuse(f"ON_CPU: this process may not run on CPU {args.cpu}")
    args.names = checks.select(args.only.split())
    if not args.names:
        refuse(f"ONLY: no check has all of the words '{args.only}'. The checks are:\n  "
               + "\n  ".join(checks.all_checks()))
    if args.result.is_dir() or not os.access(
            args.result if args.result.exists() else args.result.parent, os.W_OK):
        refuse(f"RESULT: cannot write {args.result}")
    return args


def prepare(machine):
    if "--strobe-engine" not in "".join(machine.execute([machine.perf_path, "record", "-h"])[1:]):
        refuse(f"PERF: {machine.perf_path} is not this project's perf: it has no --strobe")
    if os.statvfs(machine.folder).f_flag & os.ST_NOEXEC:
        refuse(f"the workload cannot run in {machine.folder.parent}, which is mounted noexec: "
               "set TMPDIR to another folder")
    workload.build(machine.folder)
    status, _, err = machine.execute([str(arg) for arg in workload.Workload(machine).nothing()[1:]])
    if status:
        refuse(f"the workload does not run: {err.strip()}")


def show(check, said):
    """A reason for skipping is given in full only once."""
    first = said.setdefault(check.reason, check.name) if check.verdict == SKIP else check.name
    print(f"{check.verdict.upper():5} {check.name}" + (f": as {first}" * (first != check.name)))
    if first == check.name:
        for line in (check.reason or "").splitlines():
            print(textwrap.fill(line, 100, initial_indent=" " * 8, subsequent_indent=" " * 10))
    sys.stdout.flush()


def check_machine(machine, load, names, path):
    """Returns the exit status."""
    facts, done, said = machine.describe(), [], {}
    for check in checks.run(machine, load, names):
        show(check, said)
        done.append(check)

    verdict, tally = overall(done), Counter(check.verdict for check in done)
    result = {"format": 1, "verdict": verdict, "date": time.strftime("%Y-%m-%d", time.gmtime()),
              "machine": facts, "checks": [check.as_json() for check in done]}
    path.write_text(json.dumps(result, indent=1) + "\n")
    print(f"\n{ENDINGS[verdict]}: {tally[PASS]} passed, {tally[FAIL]} failed, "
          f"{tally[SKIP]} skipped.\nThe result to send us is {path}. Nothing was sent.")
    return int(verdict == FAIL)


def main():
    args = parse_arguments()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    try:
        with tempfile.TemporaryDirectory(prefix="check-hardware.") as folder:
            machine = Machine(args.perf, folder, args.cpu)
            prepare(machine)
            return check_machine(machine, workload.Workload(machine), args.names, args.result)
    except subprocess.CalledProcessError:
        refuse("cannot build the workload")
    except OSError as error:
        refuse(error)


if __name__ == "__main__":
    sys.exit(main())
