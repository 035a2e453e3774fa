"""A viser server that only this machine's own pages can reach."""

from __future__ import annotations

import contextlib
import io
import re
from http import HTTPStatus
from typing import Any
from unittest import mock

import viser
import websockets.asyncio.server

_PANEL_WIDTH = 420
_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")


def _is_own(headers: Any) -> bool:
    """Returns whether the host is this machine, against DNS rebinding, and the page that asks is ours."""
    hosts, origins = headers.get_all("Host"), headers.get_all("Origin")
    return (
        len(hosts) == 1
        and bool(_LOCAL_HOST.fullmatch(hosts[0]))
        and all(origin == f"http://{hosts[0]}" for origin in origins)
    )


def local_server(port: int, label: str) -> viser.ViserServer:
    """Starts a server that refuses other sites' pages and cannot be shared.

    viser has no setting for either, so setup.py pins its version and the tests check both.
    """
    serve = websockets.asyncio.server.serve

    def guarded_serve(*arguments: Any, process_request: Any, **options: Any) -> Any:
        def guard(connection: Any, request: Any) -> Any:
            if not _is_own(request.headers):
                return connection.respond(HTTPStatus.FORBIDDEN, "Only pages from this server may connect.\n")
            if response := process_request(connection, request):
                response.headers["X-Frame-Options"] = "DENY"
            return response

        return serve(*arguments, process_request=guard, **options)

    with (
        mock.patch.object(websockets.asyncio.server, "serve", guarded_serve),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        server = viser.ViserServer(host="127.0.0.1", port=port, label=label, verbose=False)
    server._websock_server.unregister_handler(viser._messages.ShareUrlRequest)  # hiding the button leaves the tunnel
    server.gui.configure_theme(dark_mode=True, show_logo=False, show_share_button=False)
    server.gui.main_panel.dock_right()
    server.gui.main_panel.set_width(_PANEL_WIDTH)
    return server
