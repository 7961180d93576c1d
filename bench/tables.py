"""The results as Markdown tables."""

import re
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence

from bench.models import GROUPS
from bench.peers import TITLES
from bench.results import Results
from bench.setting import Figures

# Which of a workload's costs is set against which limit of the machine.
SHARES = {
    "matmul_1024": ("array", "operations"),
    "resnet50": ("network", "operations"),
    "bert_base": ("network", "operations"),
    "gpt2_decode": ("network", "bytes"),
}
LIMITS = {"operations": ("peak_gflops", "GFLOP"), "bytes": ("read_gb_per_s", "GB")}


def number(value: float) -> str:
    """Three significant digits, but no exponent."""
    return f"{value:,.0f}" if value >= 99.95 or value == 0 else f"{value:#.3g}"


def ratio(over: float, under: float) -> str:
    return f"{number(over / under)}x" if under else "-"


def plain(message: str) -> str:
    """A message without this machine's folders, and safe in a cell."""
    message = re.sub(r"(?<![\w.])/(?:[\w.+-]+/)+", "", message)
    return "`" + re.sub(r"[`|]", "'", message) + "`"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    padded = [[*row, *[""] * (len(header) - len(row))] for row in rows]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *padded]) if padded else ""


def row(name: str, figures: Figures, cells: Callable[[Figures], Sequence[str]]) -> list[str]:
    return [f"`{name}`", *([f"failed: {plain(figures['error'])}"] if "error" in figures else cells(figures))]


def ready_ms(group: str, figures: Figures) -> float:
    """XLA compiles a program that is in memory already, whereas LiteRT and TensorFlow start from the file."""
    return float(figures["compile_ms"] + (0 if GROUPS[group].peers[0] == "xla" else figures["load_ms"]))


def races(results: Results) -> Iterator[tuple[str, str, dict[str, Figures]]]:
    for group in GROUPS:
        for threads in sorted(results.get(group, {}), key=int, reverse=True):
            yield group, threads, results[group][threads]


def peers_of(group: str, entries: dict[str, Figures]) -> list[str]:
    return [peer for peer in GROUPS[group].peers if any(peer in entry.get("peers", {}) for entry in entries.values())]


def speed_ups(entries: dict[str, Figures], peer: str) -> dict[str, float]:
    """For the workloads on which both gave the right answer."""
    return {
        name: entry["peers"][peer]["run_ms"] / entry["run_ms"]
        for name, entry in entries.items()
        if "error" not in entry and "run_ms" in entry["peers"].get(peer, {})
    }


def race_table(group: str, entries: dict[str, Figures]) -> str:
    peers = peers_of(group, entries)

    def cells(entry: Figures) -> list[str]:
        def versus(key: str, ours: float) -> list[str]:
            theirs = [entry["peers"].get(peer, {}).get(key) for peer in peers]
            return [number(ours), *(f"{number(ms)} ({ratio(ms, ours)})" if ms else "-" for ms in theirs)]

        return versus("run_ms", entry["run_ms"]) + versus("compile_ms", ready_ms(group, entry))

    titles = [TITLES[peer] for peer in peers]
    compiling = "Compile" if GROUPS[group].peers[0] == "xla" else "Load and compile"
    header = ["Workload", "Run, ms: tensel", *titles, f"{compiling}, ms: tensel", *titles]
    return table(header, (row(name, entry, cells) for name, entry in entries.items()))


def summary_rows(results: Results) -> Iterator[list[str]]:
    for group, threads, entries in races(results):
        for peer in peers_of(group, entries):
            if not (runs := speed_ups(entries, peer)):
                continue
            compiles = [entries[name]["peers"][peer]["compile_ms"] / ready_ms(group, entries[name]) for name in runs]
            slowest = min(runs, key=runs.__getitem__)
            yield [
                f"`{group}`",
                threads,
                f"{TITLES[peer]} ({entries[slowest]['peers'][peer]['version']})",
                f"{len(runs)} of {len(entries)}",
                f"{statistics.geometric_mean(runs.values()):.2f}x",
                f"{runs[slowest]:.2f}x (`{slowest}`)",
                f"{number(statistics.geometric_mean(compiles))}x",
            ]


def skipped_rows(results: Results) -> list[tuple[str, ...]]:
    return sorted(
        {
            (TITLES[peer], f"`{name}`", plain(outcome["error"]))
            for _, _, entries in races(results)
            for name, entry in entries.items()
            for peer, outcome in entry.get("peers", {}).items()
            if "error" in outcome
        }
    )


def share_rows(results: Results) -> Iterator[list[str]]:
    for threads, machine in results.get("machine", {}).items():
        for name, (group, cost) in SHARES.items():
            entry, (key, unit) = results.get(group, {}).get(threads, {}).get(name, {}), LIMITS[cost]
            if "run_ms" in entry and (limit := machine["limits"].get(key)):
                rate = entry[cost] / entry["run_ms"] / 1e6
                amounts = [f"{number(entry[cost] / 1e9)} {unit}", f"{number(rate)} {unit}/s"]
                yield [f"`{name}`", threads, *amounts, f"{rate / limit:.0%}"]


def compared(first: str, second: str, unit: float = 1) -> Callable[[Figures], Sequence[str]]:
    return lambda row: [number(row[first] / unit), number(row[second] / unit), ratio(row[first], row[second])]


def growth_cells(entry: Figures) -> list[str]:
    compile_ms, code_bytes, ops = entry["compile_ms"], entry["code_bytes"], entry["ops"]
    return [number(x) for x in (compile_ms, compile_ms * 1e3 / ops, code_bytes / 1024, code_bytes / ops)]


def call_cells(entry: Figures) -> list[str]:
    return [number(entry[key]) for key in ("load_us", "jit_us", "xla_us")]


def converter_cells(entry: Figures) -> list[str]:
    def both(key: str, unit: float = 1) -> str:
        return " / ".join(number(entry[f"{name}_{key}"] / unit) for name in ("tensel", "tensorflow"))

    return [
        f"{both('ms', 1000)} ({ratio(entry['tensorflow_ms'], entry['tensel_ms'])})",
        f"{both('run_ms')} ({entry['tensel_run_ms'] / entry['tensorflow_run_ms'] - 1:+.1%})",
        both("bytes", 1024),
        both("db") if entry["tensorflow_db"] < 100 else "-",
        entry["op_differences"],
    ]


def machine_cells(entry: Figures) -> list[str]:
    return [entry["processor"], entry["instructions"], number(entry["peak_gflops"]), number(entry["read_gb_per_s"])]


# A header, in which {} is the number of threads, and a row's cells after its name.
CHECK_TABLES: dict[str, tuple[str, Callable[[Figures], Sequence[str]]]] = {
    "machine": ("With {} threads|Processor|Instructions|FMA peak, GFLOP/s|Reading memory, GB/s", machine_cells),
    "threads": ("Workload|1 thread, ms|{} threads, ms|Gain", compared("one_ms", "many_ms")),
    "arena": ("Workload|Arena, KiB|Live at once, KiB|Ratio", compared("arena_bytes", "live_bytes", 1024)),
    "memory": ("Workload|Peak memory, MiB|Weights, MiB|Ratio", compared("peak_bytes", "weight_bytes", 1024**2)),
    "start": ("Workload|Python with XLA, ms|`tensel run`, ms|Ratio", compared("xla_ms", "tensel_ms")),
    "exported": ("Workload|Exported C, ms|tensel on 1 thread, ms|Ratio", compared("exported_ms", "native_ms")),
    "plugin": ("Script|On JAX's CPU back end, ms|On the plugin, ms|Ratio", compared("xla_ms", "tensel_ms")),
    "call": ("Program|`tensel.load`, µs|`tensel.jit`, µs|`jax.jit`, µs", call_cells),
    "quantize": (
        "tensel / TensorFlow|Converting, s|Run in LiteRT with {} threads, ms|File, KiB|Signal to noise, dB|Other ops",
        converter_cells,
    ),
    "growth": ("Program and ops|Compile, ms|µs an op|Code, KiB|Bytes an op", growth_cells),
}


def tables(results: Results) -> dict[str, str]:
    """By name; those with no rows are left out."""
    header = ["Group", "Threads", "Against", "Workloads", "Run", "Slowest workload", "Compile"]
    found = {"summary": table(header, summary_rows(results))}
    found |= {f"{group}-{threads}": race_table(group, entries) for group, threads, entries in races(results)}
    found["skipped"] = table(["Peer", "Workload", "Why it has no time"], skipped_rows(results))
    found["shares"] = table(["Workload", "Threads", "Needs", "Reaches", "Share of the limit"], share_rows(results))
    for check, (titles, cells) in CHECK_TABLES.items():
        for threads, entries in results.get(check, {}).items():
            rows = (row(name, entry, cells) for name, entry in entries.items())
            found[f"{check}-{threads}"] = table(titles.format(threads).split("|"), rows)
    return {name: text for name, text in found.items() if text}


def fill_page(page: str, found: dict[str, str]) -> str:
    """Puts each table between `<!-- table NAME -->` and `<!-- end -->`, or with those at the page's end."""
    for name, text in found.items():
        opening, closing = f"<!-- table {name} -->\n", "<!-- end -->"
        before, marked, rest = page.partition(opening)
        if marked and closing not in rest.partition("<!-- table ")[0]:
            raise ValueError(f"the table {name} lacks its {closing}")
        after = rest.partition(closing)[2] if marked else "\n"
        page = before + ("" if marked else "\n") + opening + text + closing + after
    return page
