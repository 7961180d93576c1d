"""The benchmark's own logic, without its peers: answers, time limits, tables and the long programs."""

import sys

import numpy as np
import pytest

from bench.checks import compile_cost
from bench.long_programs import KINDS, long_program
from bench.processes import Child, Failure, NotInstalled
from bench.race import expect_same_answer
from bench.results import read_results, record
from bench.setting import Setting
from bench.tables import fill_page, tables

WANT = np.arange(1.0, 7.0)


def compare(folder, *got, quantized=False):
    np.savez(folder / "got.npz", *got)
    np.savez(folder / "want.npz", WANT)
    expect_same_answer(folder / "got.npz", folder / "want.npz", "xla", quantized)


@pytest.mark.parametrize("got", [[WANT * 1.002], [WANT * np.nan], [WANT.reshape(2, 3)], [WANT, WANT]])
def test_a_wrong_answer_is_refused(tmp_path, got):
    compare(tmp_path, WANT * 1.0005)
    with pytest.raises(Failure, match="from XLA's"):
        compare(tmp_path, *got)


def test_quantized_answers_may_differ_more(tmp_path):
    compare(tmp_path, WANT * 1.2, quantized=True)
    with pytest.raises(Failure):
        compare(tmp_path, WANT * 1.4, quantized=True)


@pytest.mark.parametrize(
    ("code", "reason"), [("input(); input()", "no answer in 0.2 s"), ("input(); exit(3)", "exit status 3")]
)
def test_a_worker_that_hangs_or_dies_gives_a_reason(code, reason):
    with Child([sys.executable, "-c", code]) as child, pytest.raises(Failure, match=reason):
        child.ask("one_round", seconds=0.2 if "answer" in reason else 60)


def test_a_worker_tells_a_missing_package_from_a_failure(tmp_path):
    with Setting(tmp_path, tmp_path, 1).worker("xla") as worker:
        with pytest.raises(NotInstalled, match="unheard_of"):
            worker.ask("names", "unheard_of")
        with pytest.raises(Failure, match="engine") as caught:
            worker.ask("one_round")
        assert not isinstance(caught.value, NotInstalled)


def test_results_accumulate_into_tables(tmp_path):
    def entry(run_ms, **others):
        peers = {"xla": {"run_ms": 8.0, "compile_ms": 100.0, "version": "1"}, **others}
        return {"run_ms": run_ms, "load_ms": 7.0, "compile_ms": 2.0, "operations": 2e9, "peers": peers}

    path = tmp_path / "results.json"
    limits = {"processor": "P", "instructions": "I", "peak_gflops": 1000.0, "read_gb_per_s": 9.0}
    record(path, "machine", 2, "limits", limits)
    record(path, "array", 2, "matmul_1024", entry(99.0))
    record(path, "array", 2, "sort", entry(1.0, iree={"error": "no | sort in /some/folder/sort.mlir"}))
    record(path, "array", 2, "fft", {"error": "wrong"})
    record(path, "array", 2, "matmul_1024", entry(4.0))
    found = tables(read_results(path))
    assert "| 2 of 3 | 4.00x | 2.00x (`matmul_1024`) | 50.0x |" in found["summary"]
    assert "| `sort` | 1.00 | 8.00 (8.00x) | - | 2.00 | 100 (50.0x) | - |" in found["array-2"]
    assert "| `fft` | failed: `wrong` |" in found["array-2"]
    assert "| IREE | `sort` | `no ' sort in sort.mlir` |" in found["skipped"]
    assert "| 500 GFLOP/s | 50% |" in found["shares"]


def test_filling_a_page_keeps_its_prose():
    page = fill_page("Before\n", {"a": "old\n"}) + "After\n"
    assert fill_page(page, {"a": "new\n"}) == "Before\n\n<!-- table a -->\nnew\n<!-- end -->\nAfter\n"
    with pytest.raises(ValueError, match="lacks"):
        fill_page("<!-- table a -->\nProse\n<!-- table b -->\n<!-- end -->\n", {"a": "new\n"})


@pytest.mark.parametrize("kind", KINDS)
def test_long_programs_have_their_length_and_compile(build, tmp_path, kind):
    assert long_program(kind, 200).count(" = stablehlo.") == 200 + 1
    assert compile_cost(Setting(build / "tensel", tmp_path, 1), kind, 200)["code_bytes"] > 0
