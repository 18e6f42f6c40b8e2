"""The `regionlab` command, except that the view of one particular value never finishes."""

import sys
import time

ENDLESS_VALUE, PROGRESS = "1.2345", "Still thinking"


def run_worker():
    from regionlab.explorer.live import answering
    from regionlab.support.progress import report_progress

    real_view = answering.view_of_scene

    def view(scene):
        while any(text == ENDLESS_VALUE for _, text in scene.state.edits):
            report_progress(PROGRESS)
            time.sleep(0.2)
        return real_view(scene)

    answering.view_of_scene = view
    answering.main()


def run_command():
    from regionlab.cli.main import main
    from regionlab.explorer.live import worker

    worker.PROGRAM = (sys.executable, __file__)
    main()


if __name__ == "__main__":
    run_command() if sys.argv[1:] else run_worker()
