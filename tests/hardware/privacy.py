# SPDX-License-Identifier: GPL-2.0
"""What must not go into a result."""
import getpass
import os
import re
from contextlib import suppress


def own_names():
    host = os.uname().nodename
    names = {host, host.split(".")[0], os.environ.get("SUDO_USER")}
    with suppress(KeyError, OSError):
        names.add(getpass.getuser())
    # These tell nothing, and are words of perf's messages.
    return sorted(filter(None, names - {"root", "localhost", "perf"}), key=len, reverse=True)


def anonymous(text):
    """Text that came from the machine, without its host and user names or anyone's paths."""
    text = re.sub(r"(?<![\w./])/(?!(?:proc|sys)/)[^\s/'\"]+/[^\s'\":,]*", "PATH", text)
    for name in own_names():
        text = re.sub(rf"(?i)(?<![^\W_]){re.escape(name)}(?![^\W_])", "NAME", text)
    return text
