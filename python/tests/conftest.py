from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """Each test starts with a cache of its own."""
    monkeypatch.setenv("RISEC_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"
