"""Kernels in other processes: the cache, pickles, Dask and the command."""

import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

import dask.array
import numpy as np
import pytest
from distributed import Client, LocalCluster

import risec
from risec import _cache
from support import assert_same, floats

SOURCE = "def double{n}(xs: Array[n, f32]) = mapPar(mul(2.0), xs)"
CALL = f"import risec, numpy; assert risec.parse({SOURCE!r})(numpy.ones(3, 'f')).sum() == 6"
X = floats(5)


def python(*arguments: Any, **options: Any) -> str:
    return subprocess.run(
        [sys.executable, *arguments], check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


def compiles(kernel: risec.Kernel, *arguments: Any) -> bool:
    """Whether a call, which must double its argument, has to apply the strategy."""
    assert_same(kernel(*arguments), 2 * arguments[0])
    return "_compilation" in vars(kernel.latest)


def test_concurrent_writers_leave_one_good_entry(cache: Path) -> None:
    writers = [subprocess.Popen([sys.executable, "-c", CALL]) for _ in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert len(list(cache.iterdir())) == 1
    assert not compiles(risec.parse(SOURCE), X)


def test_a_damaged_entry_is_replaced(cache: Path) -> None:
    assert compiles(risec.parse(SOURCE), X)
    (entry,) = cache.iterdir()
    good = entry.read_bytes()
    for damaged in [b"", good[:-9], good[:300] + bytes([good[300] ^ 1]) + good[301:]]:
        entry.write_bytes(damaged)
        assert compiles(risec.parse(SOURCE), X)
        assert not compiles(risec.parse(SOURCE), X)


def test_the_key_covers_imports_options_and_the_compiler(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (main := tmp_path / "p.rise").write_text('import "lib.rise"')
    for library in [SOURCE, SOURCE.replace("mapPar", "map")]:
        (tmp_path / "lib.rise").write_text(library)
        assert compiles(risec.load(main), X)
    assert not compiles(risec.load(main), X)
    options: list[dict[str, Any]] = [{"strategy": "naive"}, {"strict_float": True}, {"sizes": {"n": 5}}]
    assert all(compiles(risec.load(main, **each), X) for each in options)
    monkeypatch.setattr(_cache, "BUILD", "another")
    assert compiles(risec.load(main), X)


def test_a_cache_that_cannot_be_written_only_warns(cache: Path) -> None:
    cache.write_text("a file")
    with pytest.warns(RuntimeWarning, match="cannot write its cache"):
        assert compiles(risec.parse(SOURCE), X)


def test_a_pickle_brings_its_code_and_recompiles_on_another_machine(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("RISEC_CACHE_DIR", "")
    (script := tmp_path / "gone.py").write_text(
        "import pickle, numpy, risec\n"
        "def twice(x):\n    return x + x if x == x else x\n"
        "@risec.compile\ndef f(a):\n    return numpy.array([twice(x) for x in a])\n"
        "f(numpy.ones(5, 'f'))\npickle.dump(f, open('f.pickle', 'wb'))"
    )
    python(script, cwd=tmp_path)
    script.unlink()
    pickled = (tmp_path / "f.pickle").read_bytes()
    assert not compiles(pickle.loads(pickled), X)

    class Elsewhere:
        def __init__(self, *arguments: Any) -> None:
            self.job, self.machine, self.is_for_cpu = job(*arguments), "another processor", True
            self.compile = self.job.compile

    job, code = risec._native.Job, risec._native.Code
    monkeypatch.setattr(risec._native, "Job", Elsewhere)
    monkeypatch.setattr(risec._native, "Code", lambda own, image: code(own.job, image))
    risec._kernel._make.cache_clear()
    assert compiles(pickle.loads(pickled), X)
    risec._kernel._make.cache_clear()


def test_a_pickle_needs_none_of_the_files(tmp_path: Path) -> None:
    (tmp_path / "sub").mkdir()
    files = {
        "p.rise": 'import "lib.rise"\nimport "sub/../lib.rise"',
        "lib.rise": SOURCE,
        "s.rise": "strategy s = naive",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    pickled = pickle.dumps(risec.load(tmp_path / "p.rise", strategy=tmp_path / "s.rise"))
    for name in files:
        (tmp_path / name).unlink()
    assert compiles(pickle.loads(pickled), X)


def test_a_pickle_of_another_format_is_refused(monkeypatch: pytest.MonkeyPatch) -> None:
    pickled = pickle.dumps(risec.parse(SOURCE))
    monkeypatch.setattr(risec._kernel, "_PICKLE_FORMAT", 2)
    with pytest.raises(pickle.UnpicklingError, match="in format 1"):
        pickle.loads(pickled)


@risec.compile
def smooth(u: Any) -> Any:
    p = np.pad(u, 1, mode="edge")
    return u + 0.25 * (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * u)


def test_dask_runs_a_stencil_and_a_search_on_two_processes() -> None:
    arrays: Any = dask.array
    u = floats(100, 90, dtype=np.float64)
    blocks = arrays.from_array(u, chunks=(64, 45))
    cluster: Any = LocalCluster
    client: Any = Client
    with (
        cluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as own,
        client(own) as dispatcher,
    ):
        np.testing.assert_array_equal(
            blocks.map_overlap(smooth, depth=1, boundary="none").compute(), smooth(u)
        )
        assert_same(blocks.map_blocks(risec.compile(lambda a: a * a)).compute(), u * u)
        tuned = risec.autotune(smooth, strategy=["naive", "auto"], executor=dispatcher.get_executor())
        assert_same(tuned(u), smooth(u))
        assert [trial.failure for trial in tuned.trials] == [None, None]
        assert_same(dispatcher.submit(tuned, u).result(), smooth(u))


def test_the_command_runs_and_tunes_without_a_c_compiler(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "p.rise").write_text(SOURCE)
    monkeypatch.setenv("PATH", "/nowhere")
    assert python("-m", "risec", "run", "p.rise", "--input", "[1, 2]", cwd=tmp_path) == "[2.0, 4.0]\n"
    tuned = python("-m", "risec", "tune", "p.rise", "--size", "n=64", "--trials", "1", cwd=tmp_path)
    assert tuned.startswith("// risec tuned strategy")
