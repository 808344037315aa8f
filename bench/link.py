"""A relay on loopback that adds delay and limits bandwidth."""

import contextlib
import queue
import socket
import threading
import time
from collections.abc import Callable


def _start(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()


class SlowLink:
    """`delay` is each way."""

    def __init__(self, target: int, delay: float, bits_per_second: float) -> None:
        self._target, self._delay, self._rate = target, delay, bits_per_second / 8
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        _start(self._accept)

    def _accept(self) -> None:
        while True:
            near, far = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._target))
            self._relay(near, far)
            self._relay(far, near)

    def _relay(self, source: socket.socket, sink: socket.socket) -> None:
        in_flight: queue.Queue[tuple[float, bytes]] = queue.Queue()
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def send() -> None:
            free = 0.0
            with contextlib.suppress(OSError):
                while data := source.recv(16384):
                    free = max(free, time.monotonic()) + len(data) / self._rate
                    in_flight.put((free + self._delay, data))
            in_flight.put((0, b""))

        def deliver() -> None:
            with contextlib.suppress(OSError):
                while (packet := in_flight.get())[1]:
                    time.sleep(max(0, packet[0] - time.monotonic()))
                    sink.sendall(packet[1])
                sink.shutdown(socket.SHUT_WR)

        _start(send)
        _start(deliver)
