"""Run the manual's `console` blocks, and write their real output and pictures into it.

    python run.py python -m docs.refresh

In such a block a line that begins with "$ " is a command. An output that ends in a line of "..."
keeps its number of lines.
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
from regionlab.cli.main import main

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PICTURES = ROOT / "docs" / "pictures"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
CUT = "...\n"


def printed(command, shown):
    """What the command prints on a terminal of 80 columns, cut where the `shown` output is."""
    program, *arguments = shlex.split(command, comments=True)
    screen = io.StringIO()
    if program == "cat":
        screen.write(Path(*arguments).read_text(encoding="utf-8"))
    else:
        with (
            contextlib.redirect_stdout(screen),
            contextlib.redirect_stderr(screen),
            contextlib.suppress(SystemExit),
        ):
            main(arguments)
    lines = [f"{line.rstrip()}\n" for line in screen.getvalue().splitlines()]
    if shown.endswith(CUT):
        lines = [*lines[: shown.count("\n") - 1], CUT]
    return "".join(lines)


def refreshed(block, namespace):
    language, code = block.groups()
    if language == "python":
        exec(code, namespace)
    if language == "console":
        code = COMMAND.sub(lambda step: f"$ {step[1]}\n{printed(*step.groups())}", code)
    return f"```{language}\n{code}```"


def refresh(page):
    text, namespace = page.read_text(encoding="utf-8"), {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        text = BLOCK.sub(lambda block: refreshed(block, namespace), text)
        for name in re.findall(r"\]\(\.\./pictures/(.+?)\)", text):
            if Path(name).exists():
                shutil.copy(name, PICTURES)
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    from regionlab.cli import console

    os.environ["COLUMNS"] = "80"
    console.SECONDS_BEFORE_PROGRESS = 3600
    ideas_picture.draw().savefig(PICTURES / "ideas.png", dpi=130)
    for page in PAGES:
        if "```console" in page.read_text(encoding="utf-8"):
            refresh(page)
