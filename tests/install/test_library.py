"""The C library as its users get it: installed or packaged, with clients that are built outside the checkout."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DIGITS = [ROOT / "examples/digits/model.mlir", ROOT / "examples/digits/samples.npz"]
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]


def call(*words, **options):
    done = subprocess.run([*map(str, words)], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def plain_build(request):
    build = request.config.getoption("--build").resolve()
    if "__asan_init" in call("nm", "--dynamic", build / "libtensel.so"):
        pytest.skip("a library with sanitizers serves only clients that have them")
    return build


@pytest.fixture(scope="module")
def installed(plain_build, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("installed")
    call("cmake", "--install", plain_build, "--prefix", prefix)
    return prefix


@pytest.fixture(scope="module")
def unpacked(plain_build, tmp_path_factory):
    if not shutil.which("dpkg-deb"):
        pytest.skip("this is no Debian system")
    folder = tmp_path_factory.mktemp("unpacked")
    call("cpack", "--config", plain_build / "CPackConfig.cmake", "-B", folder, cwd=folder)
    [package] = folder.glob("tensel_*.deb")
    assert re.fullmatch(r"libc6 \(>= 2\.\d+\), zlib1g\n", call("dpkg-deb", "--field", package, "Depends"))
    call("dpkg-deb", "--extract", package, folder / "root")
    return folder / "root/usr"


@pytest.fixture(params=["installed", "unpacked"])
def prefix(request):
    return request.getfixturevalue(request.param)


def build_with_pkg_config(prefix, folder, compiler, source, static=False):
    [description] = prefix.rglob("tensel.pc")
    environment = os.environ | {"PKG_CONFIG_PATH": str(description.parent)}
    flags = shlex.split(call("pkg-config", "--cflags", "--libs", *["--static"] * static, "tensel", env=environment))
    linking = "-static" if static else f"-Wl,-rpath,{description.parents[1]}"
    call(compiler, *STRICT, shutil.copy(ROOT / source, folder), *flags, linking, "-o", folder / "client")
    return folder / "client"


def build_with_cmake(prefix, folder):
    call("cmake", "-S", folder, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", folder / "build")
    return folder / "build"


def assert_finds_root(client):
    expected, guess = [], 2.0
    while (better := (guess + 2 / guess) / 2) < guess:
        expected.append(f"guess {guess:.15g}")
        guess = better
    assert call(client).splitlines() == [*expected, f"root {guess:.15g}"]


@pytest.mark.parametrize("library", [["--dynamic", "libtensel.so"], ["--extern-only", "libtensel.a"]])
def test_the_libraries_export_what_the_headers_declare_and_nothing_else(plain_build, library):
    headers = "".join(path.read_text() for path in ROOT.glob("include/tensel/*.h"))
    declared = set(re.findall(r"^TENSEL_API [^(]*\b(tensel_\w+)\(", headers, re.MULTILINE))
    symbols = call("nm", "--defined-only", "--format=posix", *library, cwd=plain_build).splitlines()
    assert {line.split()[0] for line in symbols if not line.endswith(":")} == declared


def test_a_release_of_the_library_is_under_3_mb(plain_build, tmp_path):
    if "CMAKE_BUILD_TYPE:STRING=Release" not in (plain_build / "CMakeCache.txt").read_text():
        pytest.skip("this is no release build")
    call("strip", "-o", tmp_path / "stripped", plain_build / "libtensel.so")
    assert (tmp_path / "stripped").stat().st_size < 3_000_000


def test_options_can_grow():
    headers = "".join(path.read_text() for path in ROOT.glob("include/tensel/*.h"))
    last_fields = re.findall(r"(\w+);[^;]*\} (tensel_\w+_options);", headers)
    assert last_fields and [name for field, name in last_fields if field != "TENSEL_RESERVED"] == []


def test_the_command_runs_a_model(prefix, tmp_path):
    output = call(prefix / "bin/tensel", "run", DIGITS[0], "--inputs", DIGITS[1], cwd=tmp_path)
    assert "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]" in output


def test_the_man_page_and_completion_are_where_they_are_looked_for(prefix):
    places = {
        "man/man1/tensel.1": "tensel.1",
        "bash-completion/completions/tensel": "completion/tensel.bash",
        "fish/vendor_completions.d/tensel.fish": "completion/tensel.fish",
        "zsh/site-functions/_tensel": "completion/tensel.zsh",
        "zsh/vendor-completions/_tensel": "completion/tensel.zsh",
    }
    for place, source in places.items():
        assert (prefix / "share" / place).read_text() == (ROOT / "cli" / source).read_text()


def test_pkg_config_finds_the_shared_library(prefix, tmp_path):
    client = build_with_pkg_config(prefix, tmp_path, "cc", "examples/builder/newton.c")
    assert "[libtensel.so.0]" in call("readelf", "--dynamic", client)
    assert_finds_root(client)


def test_pkg_config_finds_the_static_library(installed, tmp_path):
    assert_finds_root(build_with_pkg_config(installed, tmp_path, "cc", "examples/builder/newton.c", static=True))


def test_cmake_finds_the_shared_library_for_cpp(prefix, tmp_path):
    build = build_with_cmake(prefix, shutil.copytree(ROOT / "examples/embed", tmp_path / "embed"))
    assert call(build / "serve", *DIGITS).split() == list("0123456789")


def test_cmake_finds_the_static_library(installed, tmp_path):
    shutil.copy(ROOT / "examples/builder/newton.c", tmp_path)
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.21)
        project(newton C)
        find_package(tensel REQUIRED COMPONENTS static)
        add_executable(newton newton.c)
        target_link_libraries(newton tensel::tensel_static)""")
    client = build_with_cmake(installed, tmp_path) / "newton"
    assert "libtensel" not in call("readelf", "--dynamic", client)
    assert_finds_root(client)


def test_later_runs_on_two_threads_call_no_allocator(installed, tmp_path):
    client = build_with_pkg_config(installed, tmp_path, "c++", "tests/install/allocations.cpp")
    at_first, later = map(int, call(client, DIGITS[0]).split())
    assert at_first > 0 and later == 0
