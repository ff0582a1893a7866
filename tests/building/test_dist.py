"""make dist and make rpm: the tarball in roots of other distributions, and in the guest."""

import functools
import gzip
import json
import os
import platform
import re
import shutil
from pathlib import Path

import pytest

from conftest import ROOT, run
from helpers.strobing import TRUTH

pytestmark = pytest.mark.slow

MACHINE = platform.machine()
ARCH = {"x86_64": "amd64", "aarch64": "arm64"}[MACHINE]
# As in pages.c.
PAGES = 2000
ROOTS = {"11": ("bullseye", "coreutils", "dash", "python3"),
         "13": ("trixie", "coreutils", "dash", "python3"),
         "busybox": ("bullseye", "busybox")}
FOLDER = "moved here"
RECORD = "record --miss=faults -c 1 --allocs -g -o perf.data"
# A user namespace would take from root the right to profile.
UNSHARE = ["unshare", "-m" if os.geteuid() == 0 else "-rm"]
ENTER = """
    for folder in dev proc sys mnt; do mkdir -p "$0/$folder"; done
    for folder in dev proc sys; do mount --rbind "/$folder" "$0/$folder"; done
    mkdir -p "$0/tmp"
    mount -t tmpfs none "$0/tmp"
    mount --bind . "$0/mnt"
    exec env -i HOME=/mnt PATH=/mnt/bin:/usr/bin /usr/sbin/chroot "$0" "$@" """


@functools.cache
def make(target, machine):
    done = run(["make", "--no-print-directory", target, f"ARCH={machine}"], cwd=ROOT, timeout=3600)
    return Path(done.stdout.splitlines()[-1])


def debian_root(name, suite, *packages):
    return Path(run([ROOT / "scripts/debian-root", name, suite, ARCH, *packages]).stdout.strip())


def unpack(machine, folder):
    (folder / FOLDER).mkdir()
    run(["tar", "-xf", make("dist", machine), "-C", folder / FOLDER, "--strip-components=1"])
    (folder / "bin").mkdir()
    (folder / "bin/perf-strobe").symlink_to(f"../{FOLDER}/bin/perf-strobe")
    return folder / FOLDER


def compile_pages(folder, *command):
    run([*command, "-O2", "-g", "-fno-builtin", "-o", folder / "pages",
         Path(__file__).with_name("pages.c")])


def check_faults(report):
    top = json.loads(report)["rows"][0]
    assert (top["symbol"], top["faults"]["events"]) == ("touch", PAGES)
    assert re.fullmatch(r"own_block pages\.c:\d+", top["site"])


class Root:
    """Runs shell commands in a root that has only the tarball and a program beside its packages."""

    def __init__(self, name, folder):
        self.folder, self.root = folder, debian_root(f"test-{name}", *ROOTS[name])
        unpack(MACHINE, folder)
        if name == "busybox":
            run(["ln", "-sf", "busybox", self.root / "bin/sh"])
            self("busybox --install -s /mnt/bin")
        old = debian_root("dist-glibc", "bullseye", "libc6-dev", "libgcc-10-dev")
        compile_pages(folder, "gcc", f"--sysroot={old}", f"-B{old}/usr/lib/{MACHINE}-linux-gnu")
        self(f"perf-strobe {RECORD} -- sh -c ./pages")

    def __call__(self, script, **options):
        return run([*UNSHARE, "sh", "-ec", ENTER, self.root, "/bin/sh", "-ec",
                    f"cd /mnt; {script}"], cwd=self.folder, **options)


@pytest.fixture(scope="module")
def roots(tmp_path_factory):
    return functools.cache(lambda name: Root(name, tmp_path_factory.mktemp(name)))


@pytest.mark.parametrize("name", ROOTS)
def test_records_and_reports(roots, name):
    root = roots(name)
    check_faults(root("perf-strobe report --miss-sort=faults --sort symbol,site --json").stdout)
    assert re.search(r"pages +\[\.\] touch", root("perf-strobe report --stdio -g none").stdout)
    assert "touch" in root("perf-strobe miss -m faults -- ./pages").stdout


@pytest.mark.parametrize("name", ROOTS)
def test_the_workload_has_the_environment_of_its_user(roots, name):
    show = "sh -c 'export -p'"
    own = roots(name)(show).stdout
    profiled = roots(name)(f"perf-strobe stat --null -- {show}").stdout
    # Any perf sets these.
    added = re.compile(r"^export (PATH|PERF_BUILDID_DIR|PREFIX|SHLVL)=.*\n", re.M)
    assert added.sub("", profiled) == added.sub("", own)
    assert not roots(name)("perf-strobe stat --null -- sh -c 'command -v perf || true'").stdout


@pytest.mark.parametrize("name, python", [("11", "3.9"), ("13", "3.13")])
def test_scripts_need_only_python(roots, name, python):
    root = roots(name)
    assert root("python3 -V").stdout.startswith(f"Python {python}.")
    assert not root("command -v xz || command -v objdump || true").stdout
    root("perf-strobe miss --package -o scripts -m faults -- ./pages")
    report, diff = "perf-strobe script report miss-report", "perf-strobe script report miss-diff"
    for source in ("perf.data", "scripts.tar"):
        for form in ("", "--markdown", "--csv", "--folded"):
            assert "touch" in root(f"{report} {source} {form}").stdout
        root(f"{report} {source} --html page.html; {report} {source} --pprof profile.gz")
        page = (root.folder / "page.html").read_text()
        assert "touch" in page and "Chart.js" in page
        assert b"touch" in gzip.decompress((root.folder / "profile.gz").read_bytes())
    for form in ("", "--markdown"):
        assert "scripts.tar" in root(f"{diff} perf.data scripts.tar {form}").stdout
    assert '"touch"' in root(f"{diff} perf.data scripts.tar --json").stdout


def test_scripts_say_that_python_is_missing(roots):
    done = roots("busybox")("perf-strobe script report miss-report", check=False)
    assert done.returncode and "need Python 3.9" in done.stderr


@pytest.mark.parametrize("machine", ["aarch64", "x86_64"])
def test_nothing_needs_a_glibc_after_2_28(tmp_path, machine):
    top = unpack(machine, tmp_path)
    programs = [path for path in top.rglob("*") if path.is_file() and not path.is_symlink()
                and path.read_bytes().startswith(b"\x7fELF")]
    assert sorted(path.name for path in programs) == [
        f"libperf-allocs-{machine}.so", "libperf-cachesim.so", "perf", "perf"]
    for path in programs:
        text = run(["readelf", "-hdV", path]).stdout
        assert {"aarch64": "AArch64", "x86_64": "X86-64"}[machine] in text
        assert all(int(minor) <= 28 for minor in re.findall(r"GLIBC_2\.(\d+)", text))
        needed = set(re.findall(r"Shared library: \[lib(.*)\.so", text))
        assert needed <= ({"c", "dl", "pthread"} if path.suffix == ".so" else set())


def test_simulation_and_licences(tmp_path):
    top = unpack(MACHINE, tmp_path)
    compile_pages(tmp_path, "gcc")
    report = run([top / "bin/perf-strobe", "miss", "--simulate", "--allocs", "./pages"],
                 cwd=tmp_path, env={"HOME": str(tmp_path), "PATH": "/usr/bin"}).stdout
    assert "SIMULATED" in report

    sources = {line.split()[0] for line in (top / "licences/SOURCES").read_text().splitlines()}
    assert {"glibc", "elfutils", "slang2", "json-c", "jinja2", "protobuf"} <= sources
    assert all((top / "licences" / name).stat().st_size
               for name in (*sources, "perf-strobe", "common-licenses/GPL-2"))


def test_arm64_in_the_guest(vm, tmp_path):
    unpack("aarch64", tmp_path)
    compile_pages(tmp_path, "aarch64-linux-gnu-gcc")
    vm(f"""set -e
        bin/perf-strobe {RECORD} -- ./pages
        bin/perf-strobe report --miss-sort=faults --sort symbol,site --json >faults.json
        bin/perf-strobe record --strobe -o perf.data -- alternate 600 0 1
        bin/perf-strobe report --metrics --json >metrics.json
        # The guest cannot copy links back over themselves.
        rm -r bin "{FOLDER}" """, cwd=tmp_path, exact=True)
    check_faults((tmp_path / "faults.json").read_text())
    report = json.loads((tmp_path / "metrics.json").read_text())
    rows = {row["symbol"]: row for row in report["rows"]}
    for function in TRUTH:
        # The guest takes 8 cycles for each instruction.
        assert rows[function]["metrics"]["ipc"]["value"] == pytest.approx(1 / 8, rel=0.05)


@pytest.mark.parametrize("machine", ["aarch64", "x86_64"])
def test_rpm_installs_and_removes(tmp_path, machine):
    package, root = make("rpm", machine), tmp_path / "root"
    rpm = [*UNSHARE, "rpm", f"--root={root}", "--dbpath=/database"]
    assert run([*rpm, "-qp", "--queryformat=%{ARCH}", package]).stdout == machine
    run([*rpm, "--install", "--ignorearch", package])
    run([*rpm, "--verify", "perf-strobe"])
    run(["diff", "-r", unpack(machine, tmp_path) / "lib", root / "usr/lib"])
    if machine == MACHINE:
        compile_pages(tmp_path, "gcc")
        done = run([root / "usr/bin/perf-strobe", "miss", "-m", "faults", "./pages"], cwd=tmp_path,
                   env={"HOME": str(tmp_path), "PATH": "/usr/bin"})
        assert "touch" in done.stdout
    assert (root / "usr/share/man/man1/perf-strobe-record.1.gz").exists()

    run([*rpm, "--erase", "perf-strobe"])
    shutil.rmtree(root / "database")
    assert not [path for path in root.rglob("*") if "perf" in path.name or not path.is_dir()]
