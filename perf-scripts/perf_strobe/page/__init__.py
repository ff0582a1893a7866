# SPDX-License-Identifier: GPL-2.0
"""A report as one HTML file that opens offline."""
import os
import sys
import tempfile
from pathlib import Path

from ..errors import UserError
from ..inputs import Input, is_input
from . import assets
from .content import PageOptions, gather

__all__ = ["PageOptions", "write"]


def _render(source: Input, options: PageOptions) -> bytes:
    try:
        import jinja2
    except ImportError:
        raise assets.missing("python3-jinja2") from None
    libraries = assets.libraries()
    style, scripts = assets.own("page.css"), [*(one.code for one in libraries), assets.script()]
    jinja = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined,
                               trim_blocks=True, lstrip_blocks=True)
    jinja.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return jinja.from_string(assets.own("page.html")).render(
        gather(source, options), libraries=libraries, style=style, scripts=scripts,
        policy=assets.policy(style, scripts)).encode()


def _holds_results(path: Path, inputs: tuple[str, ...]) -> bool:
    """Also true of a capture that was meant as the input, in 'miss-report --html my.data'."""
    for one in filter(os.path.exists, inputs):
        if path.samefile(one) or path.parent.samefile(one) and path.name.startswith("data"):
            return True
    return is_input(path)


def _replace(path: Path, page: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".miss-report-") as folder:
        draft = Path(folder, "page.html")
        draft.write_bytes(page)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)


def write(source: Input, path: str, options: PageOptions) -> None:
    """A file appears whole or not at all. A device or a pipe is written to as it is."""
    target, printing = Path(os.path.realpath(path)), path in ("-", "/dev/stdout")
    if not printing and target.is_file() and _holds_results(target, options.inputs):
        raise UserError(f"--html {path} would overwrite a capture or saved results: "
                        "name a file for the page, such as report.html")
    page = _render(source, options)
    try:
        if printing:
            sys.stdout.buffer.write(page)
        elif not os.path.basename(path) or os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as stream:
                stream.write(page)
        else:
            _replace(target, page)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
