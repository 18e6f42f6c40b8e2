import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import regionlab as rl
from regionlab.cli import options
from regionlab.cli.console import note, quiet, working
from regionlab.support.errors import InputError
from regionlab.support.files import check_output_path


def command(
    model: options.ModelName,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write an offline page instead: .html.")
    ] = None,
    show: Annotated[bool, typer.Option("--open", help="Show the page in your browser.")] = False,
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65535, metavar="N", help="Serve on this port, not on any free one."
        ),
    ] = None,
    simulate: Annotated[
        bool, typer.Option("--simulate", help="Put simulated tests in the offline page too.")
    ] = False,
    bits: options.Bits = False,
    tolerance: options.Tolerance = None,
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="For the offline page. The rest is left out."),
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Explore a model in your browser, live or as an offline page.

    With no -o, the page is served on this computer until Ctrl-C, and you can drag any number of
    the model. The model's file is never changed. With -o, the page is one file that works offline.
    """
    if output is not None:
        if port is not None:
            raise InputError("--port is for the live page, and -o for the offline one. Keep one.")
        check_output_path(output, (".html", ".htm"), model)
    from regionlab.explorer.scene import Settings

    settings = Settings(tolerance, time_limit, "bits" if bits else "nats", seed)
    if output is None:
        from regionlab.explorer.server import serve

        loaded = rl.load(model)
        with quiet(), suppress(KeyboardInterrupt):
            serve(loaded, settings, port=port or 0, on_start=lambda url: _announce(url, show))
        return
    with working("Tracing"):
        page = rl.explore(rl.load(model), **vars(settings), simulate=simulate)
    page.save(output)
    for reason in page.left_out:
        note(f"Left out. {reason}")
    if page.left_out:
        note("With no -o, the live page works out whatever you ask for.")
    note(f"Wrote {output}")
    if show:
        _open(output.resolve().as_uri())


def _announce(url: str, show: bool) -> None:
    print(url, flush=True)
    note("Open this address in a browser on this computer. Ctrl-C stops the server.")
    if show:  # Some browsers return only when they are closed, and the server must go on.
        threading.Thread(target=_open, args=[url], daemon=True).start()


def _open(url: str) -> None:
    if not webbrowser.open(url):
        note("No browser was found. Open the page yourself.")
