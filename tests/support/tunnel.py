"""A company's forward proxy, on loopback, that leads only to the sandbox."""

import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

from tests.airflow.fronts import private_tls


def _copy(source, target):
    with suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


@contextmanager
def tunnel(folder, slack_url):
    """It ends the TLS of a tunnel itself, as the sandbox speaks none. `requests` lists the methods seen."""
    tls, certificate = private_tls(folder, "127.0.0.1")
    requests = []

    class Relay(BaseRequestHandler):
        def handle(self):
            client, first = self.request, self.request.recv(65536)
            requests.append(first.split()[0].decode())
            with socket.create_connection(("127.0.0.1", urlsplit(slack_url).port)) as slack:
                if first.startswith(b"CONNECT"):
                    client.sendall(b"HTTP/1.0 200 Connected\r\n\r\n")
                    client = tls.wrap_socket(client, server_side=True)
                else:
                    slack.sendall(first)
                threading.Thread(target=_copy, args=(slack, client), daemon=True).start()
                _copy(client, slack)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_address[1]}"
        yield SimpleNamespace(url=url, certificate=str(certificate), requests=requests)
        server.shutdown()
