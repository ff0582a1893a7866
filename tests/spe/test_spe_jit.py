# SPDX-License-Identifier: GPL-2.0
"""An SPE record in JIT code has the name that its address had at the time."""
import json
import os
import struct
import subprocess
from collections import Counter

import pytest

from helpers.capture import Op, SpeRecording
from helpers.capture.container import as_pipe
from helpers.capture.elf import Text
from helpers.misses import report
from helpers.named import Host

CODE = Text("//anon", [], base=0x7000_0000, function_size=0)
CODE.offset = 0
SLOTS, SLOT_SIZE = 4, 64
FROM_PEER, FROM_DRAM = 0x9, 0xe


class Jit:
    """A process, and the copy of its map that the recorder keeps. It counts its own loads."""

    def __init__(self, host, rec, pid, source=FROM_DRAM):
        self.rec, self.source, self.names, self.loads = rec, source, {}, Counter()
        map_id = f"{pid:040x}"
        self.map, self.times = host.kept(map_id), host.kept(map_id, "times")
        self.map.parent.mkdir(parents=True)
        self.map.touch()
        text = f"device=0:0 inode=0 generation=0 id={map_id} path=/tmp/perf-{pid}.map\0"
        rec.event_update(rec.events[0], int.from_bytes(b"BINARY", "big"), text.encode())
        self.tasks = [rec.running(pid, "jit", CODE), rec.running(pid, "jit", tid=pid + 1)]

    def compile(self, name, first, slots):
        with self.times.open("ab") as times:
            times.write(struct.pack("<QQ", self.map.stat().st_size, self.rec.tick()))
        with self.map.open("a") as lines:
            lines.write(f"{CODE.base + first * SLOT_SIZE:x} {slots * SLOT_SIZE:x} {name}\n")
        self.names.update(dict.fromkeys(range(first, first + slots), name))

    def run(self):
        for cpu, task in enumerate(self.tasks):
            for slot in 5 * list(range(SLOTS)):
                load = Op(CODE.base + slot * SLOT_SIZE, llc=True, source=self.source)
                self.rec.op(task, load, cpu)
                self.loads[self.names[slot]] += 1


def loads_of(found):
    loads = Counter()
    for row in found["rows"]:
        loads[row["symbol"]] += row["llc"]["samples"]
    return loads


@pytest.mark.parametrize("pipe", [False, True], ids=["file", "pipe"])
@pytest.mark.parametrize("source", [FROM_DRAM, FROM_PEER], ids=["tallied", "in order"])
@pytest.mark.parametrize("options", [[], ["--num-threads", "3"], ["--sort", "symbol,tid,address"]],
                         ids=str)
def test_two_jits_use_their_addresses_again(perf, tmp_path, options, source, pipe):
    """Loads from other cores make perf read a small capture in order, to look for sharing."""
    host, rec = Host(perf, tmp_path), SpeRecording(cpus=2)
    left, right = Jit(host, rec, 100, source), Jit(host, rec, 200, source)
    left.compile("whole", 0, SLOTS)
    right.compile("other whole", 0, SLOTS)
    for jit, *code in [(left, "middle", 1, 1), (right, "other end", 2, 2), (left, "start", 0, 2),
                       (left, "last", 0, SLOTS)]:
        left.run()
        right.run()
        jit.compile(*code)
        jit.run()

    path = rec.write(tmp_path / "perf.data", pipe=pipe)
    found = report(host.perf, "-" if pipe else path, *options,
                   input=path.read_bytes() if pipe else None)
    assert loads_of(found) == left.loads + right.loads


def test_a_child_runs_the_code_of_its_parent(perf, tmp_path):
    host, rec = Host(perf, tmp_path), SpeRecording(cpus=2)
    jit = Jit(host, rec, 100)
    jit.compile("inherited", 0, SLOTS)
    child = rec.fork(jit.tasks[0], 300)
    jit.tasks = [child, rec.fork(child, 301)]
    jit.run()
    jit.compile("never run", 0, SLOTS)
    assert loads_of(report(host.perf, rec.write(tmp_path / "perf.data"))) == jit.loads


def test_the_copy_grows_while_a_pipe_is_read(perf, tmp_path):
    """perf decodes once 8 MiB have waited some rounds. It has done so when it reads the rest."""
    host, rec = Host(perf, tmp_path), SpeRecording(cpus=2)
    jit = Jit(host, rec, 100)
    jit.compile("first", 0, SLOTS)
    for padding in 9 << 20, *[8] * 8, 2 << 20:
        jit.run()
        rec.raw(jit.tasks[0], bytes(padding))
        rec.round()
    start = as_pipe(rec, rec.chunks, compress=False)
    with subprocess.Popen([perf.path, "report", "-i", "-", "--miss-sort", "--json"],
                          env={**os.environ, **perf.env, **host.env},
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        reader.stdin.write(start)
        for name in "second", "third":
            jit.compile(name, 0, SLOTS)
            jit.run()
        whole = rec.write(tmp_path / "perf.data", pipe=True).read_bytes()
        assert loads_of(json.loads(reader.communicate(whole[len(start):])[0])) == jit.loads
