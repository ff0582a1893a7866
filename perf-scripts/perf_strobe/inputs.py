# SPDX-License-Identifier: GPL-2.0
"""Opens a capture, a package or saved JSON, and gives the tables that it has."""
import errno
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import IO

from . import parse
from .arguments import Options
from .errors import EmptyInput, UserError, tell, warn
from .fields import Fields
from .model import FUNCTION_KEYS, Capture, Listing, Metrics, Misses, Profile, Timeline
from .names import printable
from .sums import fold

CAPTURE_MAGICS = (b"PERFILE2", b"2ELIFREP", b"PERFFILE")
PACKAGE_MAGIC, PACKAGE_VERSION = b"perf-miss-package ", b"1"
SAVED_LIMIT = 1024 << 20
TIMELINE_STEPS = 200
HEAD_SIZE = 4096
# 'perf report' exits with a negative errno. These do not mean that the capture lacks the table.
TOO_LARGE = (256 - errno.E2BIG, 256 - errno.ENOMEM)


class Input(ABC):
    """Each table is read when it is asked for, and is None where the input cannot give it.

    Keys are named as in JSON. misses_by() has its rows sorted by the metric of the profile.
    """

    def __init__(self, label: str, options: Options) -> None:
        self.label, self.options = label, options

    @cached_property
    def profile(self) -> Profile:
        return self._profile()

    def release(self) -> None:
        """Frees the profile's rows. Other tables can still be had."""
        vars(self).pop("profile", None)

    @abstractmethod
    def _profile(self) -> Profile:
        ...

    @abstractmethod
    def misses_by(self, keys: Sequence[str]) -> Misses | None:
        ...

    def metrics_by(self, keys: Sequence[str]) -> Metrics | None:
        return None

    def timeline(self) -> Timeline | None:
        return None

    def listing(self, top: int, src_dir: str | None = None) -> tuple[Listing, ...] | None:
        """Source and assembly of the first `top` functions."""
        return None


@contextmanager
def _reading(label: str) -> Iterator[None]:
    """Puts the input's name before a message."""
    try:
        yield
    except UserError as error:
        raise (EmptyInput if isinstance(error, EmptyInput) else UserError)(f"{label}: {error}")
    except tarfile.TarError as error:
        raise UserError(f"{label}: the package is cut short or damaged: {error}")


class _File(Input):
    """`spool` is the copy of a stream, which lives as long as this does."""

    def __init__(self, label: str, options: Options, path: str, spool: IO[bytes] | None) -> None:
        super().__init__(label, options)
        self.path, self._spool = path, spool
        self._metric = options.metric
        self._about = Capture()

    def _make_profile(self, doc: Fields, misses: Misses | None,
                      metrics: Metrics | None) -> Profile:
        if not (misses and misses.total.samples or metrics and metrics.total.windows):
            raise EmptyInput("no samples pass the filters" if self.options.filters else
                             "it has no samples: record for longer, or sample more often")
        warnings = []
        if misses:
            # With no metric asked for, one that is measured is of more use than a refusal.
            fallback = misses.sorted_by if misses.sorted_by in misses.measured else \
                next(iter(misses.measured), misses.sorted_by)
            self._metric = self._metric or fallback
            misses = misses.sorted(self._metric)
        if not all(table.whole for table in (misses, metrics) if table):
            warnings.append(f"{self.label} was saved with --top, so functions or parts of them are "
                            "missing. Totals and shares are of the whole.")
        return Profile(self.label, self._about, parse.health(doc), misses, metrics, tuple(warnings))

    def _misses(self, doc: Fields) -> Misses:
        table = parse.misses(doc, {**self._about.modules, **parse.build_ids(doc)})
        return table.sorted(self._metric or table.sorted_by)

    def _metrics(self, doc: Fields) -> Metrics:
        return parse.metrics(doc, {**self._about.modules, **parse.build_ids(doc)})


class _Capture(_File):
    _has_misses = _has_metrics = False

    def _perf(self, *args: str) -> tuple[Fields | None, str]:
        """The JSON unless perf failed, and what it said."""
        done = subprocess.run(["perf", *args, f"--input={self.path}", "--json"],
                              stdin=subprocess.DEVNULL, capture_output=True)
        said = os.fsdecode(done.stderr).strip()
        if self._spool:
            said = said.replace(self.path, self.label)
        if done.returncode < 0:
            raise UserError(f"perf was ended by signal {-done.returncode}\n{said}".strip())
        if done.returncode in TOO_LARGE:
            raise UserError(said or os.strerror(256 - done.returncode))
        return None if done.returncode else parse.report(done.stdout), said

    def _report(self, kind: str, keys: Sequence[str], *args: str) -> tuple[Fields | None, str]:
        return self._perf("report", kind, f"--sort={','.join(keys)}", "--top=0", *args,
                          *self.options.filters, *self.options.lookups)

    def _miss_report(self, keys: Sequence[str], *args: str) -> tuple[Fields | None, str]:
        slow = self.options.miss_latency
        return self._report(f"--miss-sort={self._metric or 'llc'}", keys, *args,
                            *([] if slow is None else [f"--miss-latency={slow}"]))

    def _cause(self, of_misses: str, of_metrics: str) -> str:
        """Both reports have failed. Only the complaint of one that fits the capture is of use."""
        doc, said = self._perf("report", "--health", *self.options.lookups)
        if not doc:
            return said or "perf cannot read it"
        reports = doc.texts("reports")
        if not reports:
            return ("the capture measures no misses, and is not strobed. "
                    "Record with 'perf record --miss' or '--strobe'.")
        return of_misses if "miss" in reports else of_metrics

    def _profile(self) -> Profile:
        with _reading(self.label):
            missed, said = self._miss_report(FUNCTION_KEYS)
            misses = self._misses(missed) if missed else None
            if misses and not self._metric and misses.measured[:1] not in ((), ("llc",)):
                self._metric = misses.measured[0]
                return self._profile()

            strobed, also = None, ""
            if not misses or misses.source != "spe":
                strobed, also = self._report("--metrics", FUNCTION_KEYS)
            doc = missed or strobed
            if not doc:
                raise UserError(self._cause(said, also))
            for line in (also if strobed else said).splitlines():
                tell(f"{self.label}: {line}")
            self._about = parse.capture(doc)
            if self._spool and self._about.time_from == "file":
                self._about = replace(self._about, time=None, time_from=None)
            self._has_misses, self._has_metrics = bool(missed), bool(strobed)
            return self._make_profile(doc, misses, self._metrics(strobed) if strobed else None)

    def misses_by(self, keys: Sequence[str], *args: str) -> Misses | None:
        with _reading(self.label):
            doc = self._miss_report(keys, *args)[0] if self._has_misses else None
            return self._misses(doc) if doc else None

    def metrics_by(self, keys: Sequence[str], *args: str) -> Metrics | None:
        with _reading(self.label):
            doc = self._report("--metrics", keys, *args)[0] if self._has_metrics else None
            return self._metrics(doc) if doc else None

    def timeline(self) -> Timeline | None:
        seconds = self.profile.health.seconds
        if not seconds:
            return None
        steps = (digit * 10**power for power in range(20) for digit in (1, 2, 5))
        micros = next(step for step in steps if step * TIMELINE_STEPS >= seconds * 1e6)
        by = self.misses_by if self._has_misses else self.metrics_by
        # Every capture has modules, so they stand in for CPUs that were not recorded.
        table = by(["cpu"], f"--interval={micros}us") or by(["module"], f"--interval={micros}us")
        if isinstance(table, Misses) and "module" in table.keys:
            table = fold(table, ("interval",))
        return Timeline(micros / 1e6, table) if table else None

    def listing(self, top: int, src_dir: str | None = None) -> tuple[Listing, ...] | None:
        if not self._has_misses:
            return None
        if self.options.filters:
            warn("Source and assembly are left out, as their counts cannot be filtered.")
            return None
        slow = self.options.miss_latency
        with _reading(self.label):
            doc, said = self._perf(
                "miss", "report", "--dwarf", f"--top={top}", f"--metric={self._metric}",
                *([] if slow is None else [f"--latency={slow}"]),
                *([f"--src-dir={src_dir}"] if src_dir else []),
                *{"--force"}.intersection(self.options.lookups))
            if not doc:
                warn(f"{self.label}: source and assembly are left out: {said}")
            return parse.listing(doc) if doc else None


class _Saved(_File):
    """Results, which can be sorted and folded but not worked out again."""

    def _saved_profile(self, doc: Fields) -> Profile:
        if self.options.filters:
            raise UserError(f"{self.options.filters[0].partition('=')[0]} needs a capture: "
                            "saved results cannot be filtered")
        if "engine" in doc:
            metrics = self._metrics(doc)
            if set(metrics.keys) != set(FUNCTION_KEYS):
                raise _other_keys(metrics)
            return self._make_profile(doc, None, metrics)
        if "source" not in doc:
            raise UserError("the JSON has neither misses nor metrics: save that of "
                            "'perf report --miss-sort --json' or '--metrics --json'")
        saved = self._misses(doc)
        if self.options.miss_latency not in (None, saved.slow_cycles):
            raise UserError(f"it was saved with slow loads of {saved.slow_cycles} cycles: "
                            "another --miss-latency needs the capture")
        misses = fold(saved, FUNCTION_KEYS)
        if not misses:
            raise _other_keys(saved)
        return self._make_profile(doc, misses, None)


def _other_keys(table: Misses | Metrics) -> UserError:
    return UserError(f"its rows are by {', '.join(table.keys) or 'unknown keys'}, which do not "
                     "give those of functions: save it with --sort symbol,module")


class _Json(_Saved):
    def _document(self) -> Fields:
        with open(self.path, "rb") as file:
            return parse.report(file.read())

    def _profile(self) -> Profile:
        with _reading(self.label):
            doc = self._document()
            self._about = parse.capture(doc)
            return self._saved_profile(doc)

    def misses_by(self, keys: Sequence[str]) -> Misses | None:
        with _reading(self.label):
            doc = self._document()
            return fold(self._misses(doc), tuple(keys)) if "source" in doc else None

    def listing(self, top: int, src_dir: str | None = None) -> tuple[Listing, ...] | None:
        with _reading(self.label):
            return parse.listing(self._document())[:top or None] or None


class _Package(_Saved):
    @cached_property
    def _files(self) -> dict[str, tarfile.TarInfo]:
        """tarfile trusts the numbers in a header, and goes round for ever on a negative size."""
        files = {}
        try:
            with tarfile.open(self.path, "r:") as tar:
                for member in tar:
                    if member.size < 0 or tar.offset < member.offset_data:
                        raise ValueError
                    if member.isfile() and not member.issparse():
                        files[os.path.basename(member.name)] = member
        except (ValueError, OverflowError, RecursionError, MemoryError):
            raise UserError("the package is damaged: a tar header cannot be read")
        return files

    def _unchecked(self, name: str) -> bytes | None:
        if name not in self._files:
            return None
        with open(self.path, "rb") as file:
            file.seek(self._files[name].offset_data)
            return file.read(min(self._files[name].size, os.path.getsize(self.path)))

    def _member(self, name: str) -> bytes | None:
        data, sums = self._unchecked(name), self._unchecked("checksums")
        if data is not None and sums is not None and name != "version" and \
                f"{zlib.crc32(data):08x} {name}\n".encode(errors="replace") not in sums:
            raise UserError(f"the package is damaged: {printable(name)} does not match its "
                            "checksum")
        return data

    def _needed(self, name: str) -> bytes:
        data = self._member(name)
        if data is None:
            raise UserError(f"the archive has no '{name}': it is cut short, or not a package of "
                            "'perf miss'")
        return data

    def _profile(self) -> Profile:
        with _reading(self.label):
            version = self._needed("version").strip()
            if version != PACKAGE_MAGIC + PACKAGE_VERSION:
                raise UserError("the package is of a newer version: use a newer perf"
                                if version.startswith(PACKAGE_MAGIC) else
                                "the archive is not a package of 'perf miss'")
            manifest = parse.document(self._needed("manifest.json"))
            doc = parse.report(self._needed("functions.json"))
            self._tables = {table.text("name"): (table.text("keys") or "").split(",")
                            for table in manifest.objects("tables")}
            self._about = parse.capture(doc)
            if "capture" not in doc:
                host = manifest.object("host")
                self._about = replace(
                    self._about, host=host.text("name"), kernel=host.text("kernel"),
                    arch=host.text("arch"), cpuid=host.text("cpuid"), time=manifest.text("time"),
                    time_from="file", command=manifest.texts("command"),
                    modules=parse.build_ids(manifest))
            return self._saved_profile(doc)

    def misses_by(self, keys: Sequence[str]) -> Misses | None:
        fit = [name for name, has in self._tables.items() if set(keys) <= set(has)]
        if not fit:
            return None
        with _reading(self.label):
            name = min(fit, key=lambda name: len(self._tables[name]))
            table = self._misses(parse.report(self._needed(f"{name}.json")))
        # In a package, a key that the capture could not give is null throughout.
        if any(all(row.keys.get(key) is None for row in table.rows)
               for key in keys if key not in FUNCTION_KEYS):
            return None
        return fold(table, tuple(keys))

    def listing(self, top: int, src_dir: str | None = None) -> tuple[Listing, ...] | None:
        with _reading(self.label):
            data = self._member("listing.json")
            return parse.listing(parse.document(data))[:top or None] if data else None


def _copy_stream(path: str) -> IO[bytes]:
    """The first Ctrl+C is for the recorder, which then ends the stream."""
    spool = tempfile.TemporaryFile()
    with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as stream:
        if stream.isatty():
            raise UserError("it is a terminal: pipe a capture into it, or name a file")
        head = stream.read(HEAD_SIZE)
        if not head:
            raise UserError("nothing came through it. If a recorder should have written there, "
                            "run 'perf record --miss' alone to see why it failed.")
        _kind(head)
        spool.write(head)
        usual = signal.signal(signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, usual))
        shutil.copyfileobj(stream, spool)
        signal.signal(signal.SIGINT, usual)
    spool.flush()
    return spool


def _recognize(head: bytes) -> type[_File] | None:
    if head.startswith(CAPTURE_MAGICS):
        return _Capture
    if head[257:262] == b"ustar":
        return _Package
    if re.match(rb"\W*\{", head) or b'{"format"' in head:
        return _Json
    return None


def is_input(path: os.PathLike[str]) -> bool:
    """Whether the file begins as a capture, a package or JSON does."""
    with open(path, "rb") as file:
        return _recognize(file.read(HEAD_SIZE)) is not None


def _kind(head: bytes) -> type[_File]:
    if not head:
        raise UserError("it is empty")
    if kind := _recognize(head):
        return kind
    raise UserError("it is not a capture, a package or perf's JSON. "
                    "If it is compressed as a whole, decompress it first.")


def _file_kind(path: str) -> type[_File]:
    if os.path.isdir(path):
        return _Capture
    with open(path, "rb") as file:
        return _kind(file.read(HEAD_SIZE))


def open_input(path: str, options: Options) -> Input:
    """Reads the profile, so a bad input is refused here. The path '-' is the standard input."""
    label = "standard input" if path == "-" else printable(path)
    spool = None
    with _reading(label):
        if path == "-" or not (os.path.isfile(path) or os.path.isdir(path)):
            spool = _copy_stream(path)
            # A file without a name is gone however the script ends.
            path = f"/proc/{os.getpid()}/fd/{spool.fileno()}"
        elif path.startswith(("/dev/", "/proc/self/")):
            path = os.path.realpath(path)
        kind = _file_kind(path)
        if kind is not _Capture and os.path.getsize(path) > SAVED_LIMIT:
            raise UserError(f"a package or JSON may have {SAVED_LIMIT >> 20} MiB at most")
    opened = kind(label, options, path, spool)
    opened.profile
    return opened
