import runpy

import numba

from exprism.analysis.util.compiling import EACH_TIME, ONCE, tells_of_compiling


def test_compiling_is_told_unless_the_cache_has_the_code(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (source := tmp_path / "kernel.py").write_text("def double(x):\n    return 2 * x\n")
    double = runpy.run_path(str(source), run_name=__name__)["double"]

    @tells_of_compiling
    def work(cache, progress):
        progress(0.5, "Doubling")
        return numba.njit(cache=cache)(double)(2)

    def steps(cache):
        told = []
        assert work(cache, lambda *said: told.append(said)) == 4
        return told

    assert steps(cache=True) == [(0.5, "Doubling"), (0.5, ONCE), (0.5, "Doubling")]
    assert steps(cache=True) == [(0.5, "Doubling")]
    assert steps(cache=False) == [(0.5, "Doubling"), (0.5, EACH_TIME), (0.5, "Doubling")]
