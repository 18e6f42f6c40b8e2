"""Run the examples of the README and the tutorials, and write in their real output and pictures.

    python run.py python -m docs.refresh

In a `console` block, a line that begins with "$ " is a command, and its output follows. An output
that ends in a line of "..." keeps its number of lines. A `text` block holds what the Python
block before it prints.
"""

import contextlib
import io
import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path

from docs import ideas_picture
from regionlab.cli import console
from regionlab.cli.main import main

ROOT = Path(__file__).resolve().parent.parent
PAGES_WITH_OUTPUT = [ROOT / "README.md", *sorted((ROOT / "docs" / "tutorials").glob("*.md"))]
PICTURES = ROOT / "docs" / "pictures"
BLOCK = re.compile(r"^```(\S+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
CUT = "...\n"


def printed(command, shown):
    """What the command prints, cut where the `shown` output is."""
    program, *arguments = shlex.split(command, comments=True)
    screen = io.StringIO()
    if program == "cat":
        screen.write(Path(*arguments).read_text(encoding="utf-8"))
    else:
        with contextlib.redirect_stdout(screen), contextlib.redirect_stderr(screen):
            try:
                main(arguments)
            except SystemExit as stop:
                status = stop.code or 0
        if status != ("# exits 1" in command):
            raise RuntimeError(f"{command} ended with {status}:\n{screen.getvalue()}")
    lines = [f"{line.rstrip()}\n" for line in screen.getvalue().splitlines()]
    if shown.endswith(CUT):
        lines = [*lines[: shown.count("\n") - 1], CUT]
    return "".join(lines)


def with_real_output(text):
    """The page's text after running its examples in the current folder."""
    namespace, last_printed = {}, ""

    def run(block):
        nonlocal last_printed
        language, code = block.groups()
        if language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as screen:
                exec(code, namespace)
            last_printed = screen.getvalue()
        elif language == "text":
            code = last_printed
        elif language == "console":
            code = COMMAND.sub(lambda step: f"$ {step[1]}\n{printed(*step.groups())}", code)
        return f"```{language}\n{code}```"

    return BLOCK.sub(run, text)


def refresh(page):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        text = with_real_output(page.read_text(encoding="utf-8"))
        for name in re.findall(r"\]\(\.\./pictures/(.+?)\)", text):
            shutil.copy(name, PICTURES)
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    os.environ["COLUMNS"] = "80"
    console.SECONDS_BEFORE_PROGRESS = 3600
    ideas_picture.draw().savefig(PICTURES / "ideas.png", dpi=130)
    for page in PAGES_WITH_OUTPUT:
        refresh(page)
