"""The Python listings of each page run, in order, as one script."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LISTING = re.compile(r"^```(?:py|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NEED_A_GPU = {"devices.md"}
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if LISTING.search(page.read_text()) and page.name not in NEED_A_GPU
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_listings_run(page: Path, tmp_path: Path) -> None:
    (tmp_path / "listings.py").write_text("\n".join(LISTING.findall(page.read_text())))
    subprocess.run([sys.executable, "listings.py"], cwd=tmp_path, check=True)
