"""Retake the README's picture of the audit: `python docs/take_audit_picture.py`. It needs Chromium on the PATH."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).with_name("audit.png")
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def audit_the_example(folder: Path) -> Path:
    for arguments in (["example", "."], ["audit", "sessions", "--format", "html", "--output", "audit.html"]):
        command = [sys.executable, "-m", "skillspec", *arguments]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return folder / "audit.html"


def main() -> None:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        sys.exit("chromium isn't on the PATH")
    with TemporaryDirectory() as folder, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=_FLAGS)
        tab = browser.new_page(viewport={"width": 1000, "height": 1200}, device_scale_factor=0.75, color_scheme="light")
        tab.goto(audit_the_example(Path(folder)).as_uri())
        # The picture ends after the project's own instructions.
        bottom = tab.get_by_role("heading", name="Built-in rules").bounding_box()["y"]
        tab.screenshot(path=PICTURE, clip={"x": 0, "y": 0, "width": 1000, "height": bottom - 4})


if __name__ == "__main__":
    main()
