"""Google's own generated clients, pointed at an ASGI app on a loopback port."""

import asyncio
import socket
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager

import uvicorn
from google.auth.credentials import AnonymousCredentials

GRACE_SECONDS = 2


class _Server(uvicorn.Server):
    """Is told when to stop. uvicorn looks every 100 ms, and then sleeps for 100 ms more."""

    def __init__(self, config):
        super().__init__(config)
        self.ready, self.stop = threading.Event(), Future()

    def run(self, sockets):
        try:
            super().run(sockets)
        finally:
            self.ready.set()

    async def main_loop(self):
        await self.on_tick(0)
        self.ready.set()
        await asyncio.wrap_future(self.stop)

    async def shutdown(self, sockets):
        # asyncio leaks a connection that it has accepted but not yet set up, if its server closes.
        for listener in sockets:
            asyncio.get_running_loop().remove_reader(listener)
        for _ in range(3):
            await asyncio.sleep(0)
        for server in self.servers:
            server.close()
        state, deadline = self.server_state, time.monotonic() + GRACE_SECONDS
        while (state.connections or state.tasks) and time.monotonic() < deadline:
            for connection in list(state.connections):
                connection.shutdown()
            await asyncio.sleep(0.001)
        for task in state.tasks:
            task.cancel()
        await self.lifespan.shutdown()


@contextmanager
def serving(app):
    """Serve the app from a thread, and yield its base URL."""
    server = _Server(uvicorn.Config(app, log_config=None, loop="asyncio", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        # Accepted sockets inherit it; without it each reply waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        server.ready.wait()
        assert server.started, "The server did not start"
        try:
            yield url
        finally:
            server.stop.set_result(None)
            thread.join()


def google_client(client_class, url):
    """Any of Google's service clients, such as `ces_v1beta.EvaluationServiceClient`, over REST."""
    transport_class = client_class.get_transport_class("rest")
    return client_class(transport=transport_class(host=url, credentials=AnonymousCredentials()))
