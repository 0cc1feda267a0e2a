"""Install the project into a new environment outside the checkout, and run `demo`, `serve` and `start` there.

python -m scripts.try_install wheel    # a wheel of the tracked files
python -m scripts.try_install git      # the last commit, by its git URL
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import venv
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parent.parent
_QUIET = ("--quiet", "--disable-pip-version-check")


def build_wheel(pip: Path, folder: Path) -> Path:
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0")[:-1]
    for name in tracked:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    subprocess.run([pip, "wheel", *_QUIET, "--no-deps", "."], cwd=folder, check=True)
    return next(folder.glob("*.whl"))


def launched(glassloop: Path, folder: Path) -> list[str]:
    """The command in a launcher for this folder, made on a desktop of its own."""
    home = {"HOME": str(folder), "XDG_CONFIG_HOME": str(folder), "XDG_DESKTOP_DIR": str(folder / "Desktop")}
    subprocess.run([glassloop, "start", "--launcher"], cwd=folder, env=os.environ | home, check=True)
    (launcher,) = (folder / "Desktop").iterdir()
    return shlex.split(re.findall(r"(?im)^exec[= ](.*)", launcher.read_text(encoding="utf-8"))[0])


def try_pages(command: list[str | Path], folder: Path, pages: dict[str, str]) -> None:
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stdout or ())
            address = next(filter(None, addresses))[0]
            for path, expected in pages.items():
                with build_opener(ProxyHandler({})).open(address + path, timeout=120) as page:
                    if expected not in page.read().decode():
                        raise SystemExit(f"The page {path} lacks '{expected}'.")
        finally:
            server.terminate()
            server.communicate()
    if server.returncode:
        raise SystemExit(f"The app ended with {server.returncode}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", choices=["wheel", "git"])
    source = parser.parse_args().source
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        venv.create(folder / "env", with_pip=True)
        pip, glassloop = (folder / "env" / "bin" / name for name in ("pip", "glassloop"))
        package = build_wheel(pip, folder / "source") if source == "wheel" else f"git+{ROOT.as_uri()}"
        subprocess.run(
            [pip, "install", *_QUIET, "--no-compile", "-c", ROOT / "constraints.txt", package], check=True
        )
        subprocess.run([glassloop, "demo", "demo", "--rounds", "1"], cwd=folder, check=True)
        pages = {"/": "Simulated", "/batch": "R1-01", "/static/app.css": "{"}
        try_pages([glassloop, "serve", "--port", "0"], folder / "demo", pages)
        pages = {"/": "Simulated", "/new": "An implant alloy", "/campaigns/demo/batch": "R1-01"}
        try_pages([*launched(glassloop, folder), "--no-browser", "--port", "0"], ROOT.parent, pages)
    print(f"Installed from {source}: demo, serve, start and its launcher work.")


if __name__ == "__main__":
    main()
