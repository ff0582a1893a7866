# SPDX-License-Identifier: GPL-2.0
"""Runs the manual's commands as they are written, and follows its links.

All that records runs in one boot of the guest, with the simulated SPE device. Then each page is
gone through on the host, in a folder of its own, where each recording's files arrive in their turn.
A command that cannot be run here needs a line in EXEMPT.
"""
import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile

import pytest

from conftest import run
from helpers.browsing import Terminal
from helpers.manual import PAGES, README, ROOT, Page

# The start of a command, and why it is not run. Its syntax, targets and scripts are still checked.
EXEMPT = {
    r"(sudo )?make\b": "builds or installs, and has tests of its own",
    r"sudo apt ": "changes the host's packages",
    r"git -C ~/linux am ": "needs a repository of Linux; test_workspace.py applies the export",
    r"\$EDITOR ": "is for a person",
    r"(export )?(cache|GUEST_\w+)=": "only sets a variable",
}
# These pages patch and boot the reader's own kernel. Only their perf commands are run.
KERNEL_NOTES = "Kbuild-notes"
TARGETS_OF_LINUX = {"headers", "olddefconfig", "binrpm-pkg", "modules_install", "install"}

# What QEMU cannot count, and what is recorded in its place.
STAND_INS = {"-e ll_cache_miss_rd": "-e page-faults/name=ll_cache_miss_rd,period=7/"}

RECORDS = re.compile(r"\bperf(-strobe)? (record|script record|miss(?! report))\b")
WRITES = re.compile(r"(?:--html (?!- )|--pprof |--folded >)(\S+)")
FUNCTIONS = re.compile(r"\b(walk_table|chase_list|read_once|heavy|light|clean)\b")
# What the output of these must show. That of all others must name one of FUNCTIONS.
SHOWS = {"--sharing": "Contended cache lines",
         "--health": "good|warn", "--sort data,served": "table,DRAM", "ls /": "Overhead",
         "perf-strobe report": "kernel engine(?s:.*)sha256sum",
         # Not every perf can find the caller of a function that has no frame.
         "-g caller": r"(main|work)\s[\s|]*-+[\d.%-]*\s*(heavy|light|clean)",
         "-g callee": "└",
         "--sort field": r"table\[\]", "--layout": r" 0 +4096  weights  bytes\[\]",
         # Every page has "light" in its style.
         "--html": "walk_table|read_once", "--pprof": "walk_table"}

MOST_WORDS = 22_000
REPORT_PAGES = ["misses", "metrics", "health", "sites", "fields", "sharing", "diff"]

APP = "#!/bin/sh\nmisses 10 >/dev/null\nexec alternate 60\n"
# The files that a page may take for granted.
GIVEN = {"perf record --miss -- ./app": ["perf.data", "before.data", "after.data"],
         "perf record --strobe -- ./app": ["strobed.data"]}
PACKAGES = ["run.tar", "main.tar", "hosts/a.tar", "hosts/b.tar"]

GUEST = r"""
here=$PWD
# Most of the time would go to the kernel's symbols, and to QEMU translating code that has moved.
mount --bind /dev/null /proc/kallsyms
echo 0 >/proc/sys/kernel/randomize_va_space
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
echo 0 >/sys/module/spe_sim/parameters/op_ns
printf '[record]\nbuild-id = no-cache\n' >~/.perfconfig
# The emulated Neoverse N1 has no top-down metrics, so perf is to take it for a V1.
export PERF_CPUID=0x411fd401
echo 8 >/tmp/slots
mount --bind /tmp/slots /sys/bus/event_source/devices/armv8*/caps/slots
ln -s "$(command -v perf)" /tmp/perf-strobe
cp "$PERF_EXEC_PATH"/libperf-allocs-*.so "$here"
export PATH=$PATH:/tmp PERF_EXEC_PATH=$here

for step in *.sh; do
    mkdir /tmp/${step%.sh}; cd /tmp/${step%.sh}
    # A command without a program of its own watches this one. QEMU skips idle time, which
    # could be all of a --duration while an exec waits for the host's files, so a loop stays busy.
    pid= busy=
    case $step in
    *-app.sh) ln -s "$here/app" ;;
    *) sh -c 'while :; do sleep 0.9; misses 3; done' >/dev/null & pid=$!
       while :; do :; done & busy=$! ;;
    esac
    pid=$pid busy=$busy sh -e "$here/$step" >.out 2>.err
    echo $? >.status
    [ -z "$pid" ] || kill $pid $busy
done
cd /tmp; find [0-9]* -type f | xargs cp --parents -t "$here"
"""
# Beside a busy second CPU on the exact clock, a task that samples a clock may get nothing done,
# and nor may a perf that tends twins.
ON_ONE_CPU = "for task in $$ $pid $busy; do busybox taskset -p 1 $task >/dev/null; done\n"


def is_run(page, command):
    if page.path.parent.name == KERNEL_NOTES:
        return command.startswith("perf")
    return not any(re.match(start, command) for start in EXEMPT)


def to_run(page):
    return [command for command in page.commands if is_run(page, command)]


def on_the_model(command):
    """The guest's perf has no Python to make a page with, so the model stands in for the PMU."""
    return re.sub(r"^perf miss (?=--html )(?!.*--simulate)", "perf miss --simulate ", command)


def is_recording(command):
    return RECORDS.search(command) and not command.startswith("tests/vm/run") and \
        "--simulate" not in on_the_model(command)


@pytest.fixture(scope="module")
def recorded(vm, tmp_path_factory):
    """For each command that records, a folder with its files, .out, .err and .status."""
    folder = tmp_path_factory.mktemp("recorded")
    (folder / "app").write_text(APP)
    (folder / "app").chmod(0o755)
    # The guest's perf is built without scripts, but the half that records needs only a shell.
    shutil.copytree(ROOT / "perf-scripts/bin", folder / "scripts/python/bin")

    commands = {command for page in PAGES for command in to_run(page) if is_recording(command)}
    steps = {}
    for number, command in enumerate(sorted(commands | set(GIVEN))):
        steps[command] = folder / (f"{number}-app" if "./app" in command else str(number))
        script = steps[command].with_suffix(".sh")
        first = ON_ONE_CPU if "cpu-clock" in command or "twin" in command else ""
        for event, stand_in in STAND_INS.items():
            command = command.replace(event, stand_in)
        script.write_text(first + command + "\n")
    (folder / "guest").write_text(GUEST)
    vm(". ./guest", cwd=folder, cpus=2, exact=True, spe=True)
    return steps


@pytest.fixture(scope="module")
def given(recorded, perf, tmp_path_factory):
    folder = tmp_path_factory.mktemp("given")
    for command, names in GIVEN.items():
        for name in names:
            shutil.copy(recorded[command] / "perf.data", folder / name)
    (folder / "hosts").mkdir()
    for name in PACKAGES:
        perf("miss", "report", "-i", "perf.data", "--package", "-o", name, cwd=folder)
    return folder


class Reader:
    """Types a page's commands into one folder, and looks at what each gives."""

    def __init__(self, folder, perf, recorded):
        self.folder, self.perf, self.recorded = folder, perf, recorded
        (folder / "bin").mkdir()
        for name in ("perf", "perf-strobe"):
            (folder / "bin" / name).symlink_to(perf.path)
        (folder / "tests").symlink_to(ROOT / "tests")
        self.env = {**perf.env, "HOME": str(folder), "PATH": f"{folder}/bin:{os.environ['PATH']}"}

    def shell(self, command):
        # The guest's runner looks for the cache in the real home.
        env = {} if command.startswith("tests/") else self.env
        return run(["bash", "-e", "-o", "pipefail", "-c", command], cwd=self.folder,
                   env={**os.environ, **env}).stdout

    def record(self, command):
        step = self.recorded[command]
        status, out, err = ((step / name).read_text() for name in (".status", ".out", ".err"))
        assert int(status) == 0, f"{command}\n{err}"
        shutil.copytree(step, self.folder, dirs_exist_ok=True)
        if (step / "perf.data").exists():
            health = json.loads(self.shell("perf report --health --json"))["health"]
            assert health["samples"] and not health["cut_short"], f"{command}\n{err}"
        else:
            self.check(command, out)

    def simulate(self, command, program):
        """On the host, so ./app is one of the host's."""
        # perf record would write its capture into a pipe.
        out = self.shell(command.replace("./app", f"{program} fork") + " >printed; cat printed")
        self.check(command, self.written(command) or out or self.shell("perf report --miss-sort"))

    def browse(self, command):
        settings = shlex.join(f"{name}={value}" for name, value in self.env.items())
        # The last terminal's server may still be leaving its socket.
        own = tempfile.mkdtemp(dir=self.folder)
        terminal = Terminal(own, self.perf, f"cd ..; env {settings} {command}")
        try:
            screen = terminal.wait("Function")
            assert "status" not in screen, screen
            self.check(command, screen)
            terminal.press("q")
            terminal.wait("status 0")
        finally:
            terminal.close()

    def read(self, command):
        out = self.shell(command)
        self.check(command, self.written(command) or out)

    def written(self, command):
        """Takes away the file that the command names as its output, and returns its text."""
        if not (named := WRITES.search(command)):
            return None
        path = self.folder / named[1]
        data = path.read_bytes()
        path.unlink()
        return (gzip.decompress(data) if path.suffix == ".gz" else data).decode(errors="replace")

    def check(self, command, out):
        wanted = next((shown for part, shown in SHOWS.items() if part in command), FUNCTIONS)
        assert re.search(wanted, out), f"{command}\n{out[:4000]}"


def case(page):
    """A page whose commands boot guests of their own is left to make test-all."""
    boots = any(command.startswith("tests/vm/run") for command in to_run(page))
    return pytest.param(page, marks=[pytest.mark.slow] * boots)


@pytest.mark.parametrize("page", [case(page) for page in PAGES if to_run(page)], ids=str)
def test_the_commands_work(page, perf, recorded, given, lab, tmp_path):
    shutil.copytree(given, tmp_path, dirs_exist_ok=True)
    reader = Reader(tmp_path, perf, recorded)
    for command in map(on_the_model, to_run(page)):
        if is_recording(command):
            reader.record(command)
        elif "--simulate" in command:
            reader.simulate(command, lab.program())
        elif "--tui" in command:
            reader.browse(command)
        else:
            reader.read(command)


def test_commands_are_found(tmp_path):
    (tmp_path / "page.md").write_text(
        "| There | Here |\n|---|---|\n| `a \\| b` | `one`, `two` |\n\n"
        "```sh\n# why\nthree \\\n  -x   # what\n\nfour\n```\n```\noutput\n```\n"
        "   ```sh\n   five &\n   wait\n   ```\n")
    assert Page(tmp_path / "page.md").commands == [
        "one", "two", "three    -x", "four", "five &\nwait"]
    assert "perf report --sort dso,symbol" in Page(ROOT / "docs/other-tools.md").commands


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_what_is_not_run_exists(page):
    makefiles = "".join(path.read_text() for path in [
        ROOT / "Makefile", *ROOT.glob("scripts/*.mk"), *ROOT.glob("tests/**/*.mk")])
    targets = set(" ".join(re.findall(r"(?m)^([\w -]+):(?!=)", makefiles)).split())
    of_linux = page.path.parent.name == KERNEL_NOTES
    if of_linux:
        targets |= TARGETS_OF_LINUX

    for code in page.commands + page.spans:
        for words in re.findall(r"(?:^|&& )(?:sudo )?make((?: +[a-z][\w-]*)+)(?= |$)", code):
            assert set(words.split()) <= targets, code
        for path in re.findall(r"(?:^| )((?:scripts|tests)/[a-z0-9_./-]+)(?= |$)", code):
            assert of_linux or (ROOT / path).exists(), code
    if not of_linux:
        run(["bash", "-n"], input="\n".join(page.commands))


def test_options_named_in_the_text_exist(perf):
    named = {(match[1], option) for page in PAGES for span in page.spans
             if (match := re.match(r"perf (record|report|annotate|miss report|miss) ", span))
             for option in re.findall(r" (--[a-z][\w-]+)", span.split(" -- ")[0].split("|")[0])}
    helps = {command: perf(*command.split(), "-h", check=False, stderr=subprocess.STDOUT).stdout
             for command, _ in named}
    assert ("record", "--strobe") in named
    assert not [(command, option) for command, option in named
                if option not in helps[command] and option.replace("no-", "") not in helps[command]]


def test_the_symptoms_are_perfs_own_words():
    source = "".join(path.read_text() for path in ROOT.glob("patches/files/**/*.c"))
    symptoms = Page(ROOT / "docs/troubleshooting.md").column("Symptom")
    assert symptoms and not [symptom for symptom in symptoms if symptom not in source]


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_lead_somewhere(page):
    for path, anchor in page.links:
        assert path.exists(), path
        assert not anchor or anchor in Page(path).anchors, f"{path}#{anchor}"


def test_the_manual_stays_short():
    assert sum(len(path.read_text().split()) for path in ROOT.glob("docs/*.md")) < MOST_WORDS


@pytest.mark.parametrize("name", REPORT_PAGES)
def test_the_page_of_a_report_begins_with_its_output(name):
    title, introduction, block = (ROOT / f"docs/{name}.md").read_text().split("\n\n")[:3]
    assert re.match(r"```console\n\$ perf .*\n[^$`]", block)


def test_the_readme_leads_to_every_page():
    assert set(ROOT.glob("docs/*.md")) <= {path for path, _ in README.links}


def test_pages_named_in_the_code_exist():
    named = run(["grep", "-rIhoE", r"\b(docs|Kbuild-notes)/[a-z-]+\.md", "Makefile", "scripts",
                 "tests", "perf-scripts", "patches", "kernel-patches"], cwd=ROOT).stdout.split()
    assert named and not [name for name in named if not (ROOT / name).exists()]
