"""A network between two programs on this machine: a TCP relay that delays each direction."""

import asyncio
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit


@dataclass
class Exchange:
    """A request and its answer, timed at the server's end."""

    line: str
    asked_at: float
    answered_at: float

    @property
    def seconds(self) -> float:
        return self.answered_at - self.asked_at


class Network:
    """`url` leads to the server. Opening a connection costs nothing, and bandwidth has no limit."""

    def __init__(self, server_url: str, round_trip: float, keeps_log: bool = False) -> None:
        self.round_trip = round_trip
        self.log: list[Exchange] = []
        self._server, self._keeps_log = urlsplit(server_url), keeps_log
        listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._closed = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(listener)), daemon=True)
        self._thread.start()

    def busy_seconds(self, since: int) -> float:
        """From this place in the log on. Time in which requests overlap counts once."""
        seconds = until = 0.0
        for one in self.log[since:]:
            seconds += max(0, one.answered_at - max(until, one.asked_at))
            until = max(until, one.answered_at)
        return seconds

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    async def _serve(self, listener: socket.socket) -> None:
        server = await asyncio.start_server(self._connect, sock=listener)
        while not self._closed.is_set():
            await asyncio.sleep(0.2)
        server.close()

    async def _connect(self, from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        # asyncio turns this off by itself only for a socket that names its protocol.
        to_client.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        loop, exchange = asyncio.get_running_loop(), None

        def ask(data: bytes) -> None:
            nonlocal exchange
            if self._keeps_log and (exchange is None or exchange.seconds):
                now = time.time()
                exchange = Exchange(data.partition(b" HTTP/")[0][:300].decode(errors="replace"), now, now)
                self.log.append(exchange)

        def answer(_data: bytes) -> None:
            if exchange:
                exchange.answered_at = time.time()

        async def carry(reader, writer, on_entry=None, on_exit=None) -> None:
            under_way: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

            async def take() -> None:
                with suppress(OSError):
                    while data := await reader.read(2**20):
                        if on_entry:
                            on_entry(data)
                        under_way.put_nowait((loop.time() + self.round_trip / 2, data))
                under_way.put_nowait((0, b""))

            taking = asyncio.create_task(take())
            while (piece := await under_way.get())[1]:
                await asyncio.sleep(piece[0] - loop.time())
                if on_exit:
                    on_exit(piece[1])
                if not writer.is_closing():
                    writer.write(piece[1])
            await taking
            writer.close()

        with suppress(OSError, asyncio.CancelledError):
            from_server, to_server = await asyncio.open_connection(self._server.hostname, self._server.port)
            await asyncio.gather(
                carry(from_client, to_server, on_exit=ask), carry(from_server, to_client, on_entry=answer)
            )
        to_client.close()
