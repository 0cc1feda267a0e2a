"""`glassloop start`: the app for a folder of campaigns, each of which keeps its schedule once opened."""

import hashlib
import threading
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from agent.workspace import Workspace
from flows.serving import AlreadyServing, hosting
from glasschem.errors import GlassloopError
from lab_interface.web.served import CampaignFolder, StartRound


def start(
    folder: Path, host: str, port: int | None, password: str | None, say: Callable[[str], None], browse: bool
) -> None:
    """As `serve`. If it is running already, this only opens the browser."""

    def show(address: str) -> None:
        if browse:  # a browser in the terminal would not return
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    folder.mkdir(parents=True, exist_ok=True)
    try:
        with hosting(folder.resolve(), host, port, password, say) as hosted, ExitStack() as schedules:
            from flows.deployment import deployment_name
            from lab_interface.web.app import create_folder_app

            def rounds_of(workspace: Workspace) -> StartRound:
                # Two folders' names may differ only in signs that Prefect does not take.
                name = (
                    f"{deployment_name(workspace)} {hashlib.sha256(bytes(workspace.folder)).hexdigest()[:4]}"
                )
                return schedules.enter_context(hosted.schedule(workspace, name)).start_round

            app = create_folder_app(CampaignFolder(folder, rounds_of), host, password, proxies=hosted.proxies)
            say(f"glassloop is at {hosted.address}\nTo stop it, close this window or press Ctrl-C.")
            show(hosted.local_address)
            hosted.run(app)
    except AlreadyServing as running:
        if not running.address:
            raise GlassloopError(
                "glassloop is starting in another window. It will open the browser."
            ) from None
        say(f"glassloop is running already, at {running.address}")
        if browse:
            webbrowser.open(running.address)
