"""The real site, on a thread, with workers that use the library that is loaded here already.

Starting the processes would take longer than the tests. test_server.py has the real ones.
"""

import json
import socket
from concurrent.futures import Future
from contextlib import contextmanager
from threading import Thread
from unittest.mock import patch

import regionlab as rl
from regionlab.explorer import answers, server, worker
from regionlab.explorer.document import as_json
from regionlab.explorer.editing import Scenes
from regionlab.explorer.scene import Settings
from regionlab.model.document import model_from_json
from regionlab.support.spelling import command_line
from tests.explorer.browsers import PATIENCE_SECONDS


class Worker:
    def __init__(self, opening):
        opening = json.loads(opening)
        self._scenes = Scenes(model_from_json(opening["model"]), Settings(**opening["settings"]))

    def start(self):
        pass

    async def close(self):
        pass

    async def replies(self, request):
        with command_line():
            reply = answers.attempt(worker.answer, self._scenes, json.loads(request))
        yield f"{as_json(reply)}\n".encode()


@contextmanager
def served_here(model, time_limit=PATIENCE_SECONDS, **settings):
    address, settings = Future(), Settings(time_limit=time_limit, **settings)
    with patch.object(server, "Worker", Worker):
        site = server.Site(rl.load(model), settings, address.set_result)
    with socket.create_server((server.LOOPBACK, 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = Thread(target=site.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield address.result(PATIENCE_SECONDS)
        finally:
            site.should_exit = site.force_exit = True
            thread.join()
