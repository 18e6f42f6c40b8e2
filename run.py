"""Run regionlab, or its tests, from a clone. It needs only Python and a C compiler.

    python run.py explore pipeline -o page.html --open    any regionlab command
    python run.py pytest                                  the tests; also the other TOOLS

What a command needs is installed into .venv the first time, and nothing outside it is changed.
"""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
# The dependency groups of pyproject.toml that each of the contributors' tools needs.
TOOLS = {
    "pytest": ["dev"],
    "python": ["dev"],
    "ruff": ["lint"],
    "mypy": ["dev", "lint"],
    "lint-imports": ["lint"],
    "sphinx-build": ["docs"],
}
# Python's own flags, -O3 with debugging symbols, take much longer to build cddlib,
# and make it no faster.
QUICK_BUILD = {"CFLAGS": "-O1 -g0 -fwrapv -DNDEBUG"}
# Status 1 would mean that regionlab's answer is no.
CANNOT_INSTALL = 2


def main(arguments):
    command = arguments if arguments and arguments[0] in TOOLS else ["regionlab", *arguments]
    wanted = (ROOT / "pyproject.toml").read_bytes()
    groups = TOOLS.get(command[0], [])
    # A copy of the pyproject.toml that was installed from, so that a later change is noticed.
    records = [ENVIRONMENT / f"installed-{name}.toml" for name in ("regionlab", *groups)]
    if not all(record.exists() and record.read_bytes() == wanted for record in records):
        install(groups)
        for record in records:
            record.write_bytes(wanted)
    # Libraries are compiled to bytecode as they are first imported, which is worth keeping.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [str(PROGRAMS / command[0]), *command[1:]]
    if os.name == "nt":  # There, exec would return to the prompt at once.
        import subprocess

        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def install(groups):
    import shutil
    import subprocess

    lacking = missing_prerequisite()
    if lacking:
        stop(lacking)
    print("Installing into .venv. This is done once.", file=sys.stderr)
    python = str(PROGRAMS / "python")
    steps = []
    if not shutil.which("uv", path=PROGRAMS):
        steps += steps_to_uv(python)
    options = ["--quiet", "--no-compile-bytecode", *(f"--group={group}" for group in groups)]
    steps += [[str(PROGRAMS / "uv"), "pip", "install", "--python", python, *options, "-e", "."]]
    for step in steps:
        if subprocess.call(step, cwd=ROOT, env=QUICK_BUILD | os.environ, stdout=sys.stderr):
            stop("installing failed, for the reason above. Mend that, and run this again.")


def steps_to_uv(python):
    """Commands that make the environment and put uv in it, which installs much faster than pip."""
    import importlib.util

    make = [sys.executable, "-m", "venv", str(ENVIRONMENT)]
    add_uv = ["install", "-q", "--disable-pip-version-check", "uv"]
    if importlib.util.find_spec("pip") is None:
        return [make, [python, "-m", "pip", *add_uv]]
    # Borrowing this Python's pip saves the seconds that it takes to copy one in.
    return [[*make, "--without-pip"], [sys.executable, "-m", "pip", "--python", python, *add_uv]]


def missing_prerequisite():
    """What to install, in one line, or None. pycddlib is built from source except on Windows."""
    import importlib.util
    import shlex
    import shutil
    import subprocess
    import sysconfig

    if sys.version_info < (3, 11):  # noqa: UP036 (any Python may be given this file)
        return "Python 3.11 or later is needed. Install it, and run this file with it."
    if sys.version_info >= (3, 14) and (lacking := library_without_a_recent_wheel()):
        return f"{lacking} has no build for this Python here. Use Python 3.11 to 3.13."
    if importlib.util.find_spec("ensurepip") is None:
        return "Python's venv module is missing. Install python3-venv."
    if os.name == "nt":
        return None
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc")
    tools = "build-essential (Debian, Ubuntu), gcc (Fedora) or `xcode-select --install` (macOS)"
    if not shutil.which(compiler[0]):
        return f"the C compiler {compiler[0]} was not found. Install {tools}."

    def finds(header):
        preprocess = [*compiler, "-I", sysconfig.get_path("include"), "-E", "-x", "c", "-"]
        source = f"#include <{header}>\n".encode()
        return subprocess.run(preprocess, input=source, capture_output=True).returncode == 0

    if not finds("stdlib.h"):
        return f"the C compiler does not work, or lacks its headers. Install {tools}."
    if not finds("Python.h"):
        return "Python.h is missing. Install python3-dev (Debian) or python3-devel (Fedora)."
    return None


def library_without_a_recent_wheel():
    import platform

    if sys.platform == "win32":
        return "pycddlib"
    return "numba" if (sys.platform, platform.machine()) == ("darwin", "x86_64") else None


def stop(message):
    print(f"error: {message}", file=sys.stderr)
    sys.exit(CANNOT_INSTALL)


if __name__ == "__main__":
    main(sys.argv[1:])
