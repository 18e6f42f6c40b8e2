"""The `regionlab` command, except that the view of one particular value never finishes."""

import sys
import time

ENDLESS_VALUE, PROGRESS = "1.2345", "Still thinking"


def run_worker():
    from regionlab.explorer import answers, worker
    from regionlab.support.progress import report_progress

    real_view = answers.view

    def view(scene):
        while float(ENDLESS_VALUE) in scene.variant.changed.values():
            report_progress(PROGRESS)
            time.sleep(0.2)
        return real_view(scene)

    answers.view = view
    worker.main()


def run_command():
    from regionlab.cli.main import main
    from regionlab.explorer import server

    server.PROGRAM = (sys.executable, __file__)
    main()


if __name__ == "__main__":
    run_command() if sys.argv[1:] else run_worker()
