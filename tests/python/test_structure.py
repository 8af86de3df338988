import re
import subprocess
import sys

import pytest

import waza
from support import ROOT

FAMILIES = {"motion", "policy"}
LAYERS = [{"base"}, {"data", "nn"}, FAMILIES, {"skill"}, {"plot", "sim"}, {"cli"}]
RANK = {folder: rank for rank, layer in enumerate(LAYERS) for folder in layer}


def test_includes_point_one_way():
    for path in (ROOT / "src").rglob("*.*"):
        own = path.relative_to(ROOT / "src").parts[0]
        for folder in re.findall(r'#include "(\w+)/', path.read_text()):
            assert folder == own or RANK[folder] < RANK[own], f"{path} includes {folder}"


def test_the_core_needs_no_heavy_library():
    linked = subprocess.check_output(["ldd", ROOT / "build/libwaza.so"], text=True)
    assert "openblas" in linked
    assert not re.search("mujoco|cairo|EGL|avcodec|hdf5|duckdb|dnnl", linked)


@pytest.mark.parametrize("name", ["waza", "waza_sim", "waza_plot"])
def test_a_library_exports_only_its_own_names_and_never_prints_or_exits(name):
    def symbols(which):
        listing = subprocess.check_output(["nm", "-D", which, ROOT / f"build/lib{name}.so"], text=True)
        return {line.split()[-1].split("@")[0] for line in listing.splitlines()}

    assert all(re.fullmatch(r"waza_.+|_init|_fini|_end|_edata|__bss_start", name) for name in symbols("--defined-only"))
    assert not symbols("--undefined-only") & {"printf", "puts", "stdout", "stderr", "exit", "abort"}


def test_the_options_page_is_current():
    wanted = subprocess.check_output([sys.executable, ROOT / "scripts/options_page.py"], text=True)
    assert (ROOT / "docs/options.md").read_text() == wanted, "run make docs"


def test_the_examples_in_the_python_page_run():
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)), {})
    assert waza.load("reach.waza").info()["refinement"]["cost"] == "smooth"
