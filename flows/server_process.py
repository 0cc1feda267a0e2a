"""Prefect's server, as the child process of `flows.server`. It tells the parent its port when ready."""

import gc
import os
import socket
import sys
from pathlib import Path

from flows.children import attach_to_parent
from flows.database import prepare_database
from flows.environment import LOOPBACK, state_folder


def main(scheduling: bool) -> None:
    to_parent = attach_to_parent()
    gc.disable()  # start-up makes many lasting objects, and collecting among them doubles its time
    listener = socket.create_server((LOOPBACK, 0))
    port = listener.getsockname()[1]
    os.environ.update(
        PREFECT_SERVER_UI_API_URL=f"http://{LOOPBACK}:{port}/api",
        PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS=f"http://{LOOPBACK}:{port}",
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(state_folder() / "ui"),
        PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
        PREFECT_SERVER_DATABASE_MIGRATE_ON_START="false",
        PREFECT_SERVER_REGISTER_BLOCKS_ON_START="false",
        PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED="false",
        PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED="events,flow_runs",
    )
    prepare_database(Path.cwd() / "prefect.db")

    import uvicorn
    from prefect.server.api import collections
    from prefect.server.api.server import create_app

    # Some pages of the UI make the server fetch a list from GitHub; with no address it uses its own copy.
    collections.KNOWN_VIEWS.update(dict.fromkeys(collections.KNOWN_VIEWS, ""))

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            gc.freeze()
            gc.enable()
            if self.started:
                os.write(to_parent, f"{port}\n".encode())

    app = create_app(ephemeral=not scheduling, final=True)
    Server(uvicorn.Config(app, lifespan="on", log_config=None, access_log=False)).run([listener])


if __name__ == "__main__":
    main(scheduling="--scheduling" in sys.argv)
