"""CSV files as people save them."""

import os
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import waza
from support import refusal_of, result_of, run, write_csv

TIMES = np.arange(12) * 0.25
VALUES = np.round(np.c_[np.sin(TIMES) - 0.5, 1200.25 + 30 * TIMES**2], 4)
ROWS = [[f"{t:.2f}", f"{a:.4f}", f"{b:.4f}"] for t, (a, b) in zip(TIMES, VALUES, strict=True)]


def table(separator=",", header="t,a,b", end="\n", cell=str, rows=ROWS):
    lines = [header.split(","), *([cell(text) for text in row] for row in rows)]
    return end.join(separator.join(line) for line in lines) + end


def timed(header, spell):
    return table(header=header, rows=[[spell(t), *row[1:]] for t, row in zip(TIMES, ROWS, strict=True)])


def clock(pattern, start=datetime(2024, 2, 29, 23, 59, 58)):
    return lambda t: (start + timedelta(seconds=t)).strftime(pattern)


def decimal_comma(text):
    return text.replace(".", ",")


def saved(text, name="demo.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


VARIANTS = {
    "clean": table(),
    "tabs": table("\t"),
    "spaces": table("   "),
    "padded": table(" , "),
    "semicolons": table(";"),
    "decimal commas": table(";", cell=decimal_comma),
    "quoted decimal commas": table(cell=lambda text: f'"{decimal_comma(text)}"'),
    "thousands": table(cell=lambda text: f'"{float(text):,.4f}"'),
    "German thousands": table(";", cell=lambda text: f"{float(text):,.4f}".translate(str.maketrans(",.", ".,"))),
    "exponents": table(cell=lambda text: f"{float(text):+.9E}"),
    "minus signs": table().replace("-", "−"),
    "Windows": "\ufeff" + table(end="\r\n"),
    "old Mac": table(end="\r"),
    "no last line end": table().strip(),
    "empty rows": "\n" + table(end="\n,,\n\n"),
    "trailing separators": table(end=",\n"),
    "title": "Pouring, take 3\nRecorded 2024-02-29\n\n" + table(),
    "Excel's hint": "sep=;\n" + table(";", cell=decimal_comma),
    "comments": "# robot 2\n" + table() + "# end\n",
    "Markdown fence": f"```csv\n{table()}```\n",
    "NumPy's header": "# " + table(" "),
    "units row": table().replace("\n", "\ns,rad,mm\n", 1),
    "capitals": table(header="TIME,a,b"),
    "pandas' index": table(header=",t,a,b", rows=[[str(i), *row] for i, row in enumerate(ROWS)]),
    "counter and label": table(header="Frame,t,a,b,note", rows=[[str(i + 7), *r, "ok"] for i, r in enumerate(ROWS)]),
    "time last": table(header="a,b,time", rows=[[*row[1:], row[0]] for row in ROWS]),
    "milliseconds": timed("Time (ms),a,b", lambda t: str(t * 1000)),
    "Unix nanoseconds": timed("stamp,a,b", lambda t: str(1_700_000_000 * 10**9 + int(t * 1e9))),
    "ISO dates over midnight": timed("when,a,b", clock("%Y-%m-%dT%H:%M:%S.%fZ")),
    "American dates": timed("date,a,b", clock("%m/%d/%Y %I:%M:%S.%f %p")),
    "ROS stamps": timed("stamp.sec,stamp.nanosec,a,b", lambda t: f"{1700000000 + int(t)},{int(t % 1 * 1e9)}"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_as_the_clean_file(variant):
    demos = waza.read(saved(VARIANTS[variant]))
    assert demos.names == ["a", "b"]
    assert_array_equal(demos.values[0], VALUES)
    assert_allclose(demos.times[0], TIMES, atol=1e-6)
    assert result_of("info", "demo.csv")["frames"] == len(TIMES)


FAULTS = {
    'line 4, column 2 (a): "nan" is not a finite': table().replace(ROWS[2][1], "nan"),
    'line 4, column 2 (a): "" is empty': table().replace(ROWS[2][1], ""),
    'line 2, column 2 (a): "oops"': table().replace(ROWS[0][1], "oops"),
    'line 3, column 1 (t): "#REF!"': table().replace("0.25,", "#REF!,"),
    'line 2, column 2 (a): "0.5000-"': table(rows=[[t, a.lstrip("-") + "-", b] for t, a, b in ROWS]),
    "in quotes as a whole": "".join(f'"{line}"\n' for line in table().splitlines()),
    "line 5: time runs backwards": table().replace("0.75,", "0.10,"),
    'line 13, column 3 (b): "" is empty': table().rsplit(",", 1)[0],
    "commas both separate values and mark decimals": table(cell=decimal_comma),
    '2 columns called "a"': table(header="t,a,a"),
    "no rows of numbers": "t,a,b\n",
    "save it as CSV in UTF-8": table().encode("utf-16"),
    "more than 4096 columns": ("1," * 5000 + "1\n") * 3,
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_named_with_its_place(cause):
    message = refusal_of("learn", "promp", saved(FAULTS[cause]), "-o", "s.waza")
    assert cause in message
    assert "demo.csv" in message
    assert os.listdir() == ["demo.csv"]


@pytest.mark.parametrize("header", ["a,b", "sample,a,b", "index,a,b"])
def test_without_time_the_rate_is_100_hz_and_said(header):
    name = write_csv("demo.csv", header, *[np.arange(12)] * (header != "a,b"), VALUES)
    described = result_of("info", name)
    assert (described["features"], described["fps"]) == (["a", "b"], pytest.approx(100))
    assert "100 Hz" in described["notes"][0]
    described = result_of("info", name, "--rate", 30)
    assert (described["fps"], described["notes"]) == (pytest.approx(30), [])


def test_a_file_without_a_header():
    demos = waza.read(saved(table().split("\n", 1)[1]))
    assert demos.names == ["q0", "q1"]
    assert_array_equal(demos.values[0], VALUES)


def test_columns_are_matched_by_name_across_files():
    write_csv("1.csv", "t,a,b", TIMES, VALUES)
    write_csv("2.csv", "B,Time,A", VALUES[:, 1], TIMES, VALUES[:, 0])
    assert_array_equal(waza.read(".").values, [VALUES, VALUES])
    assert_array_equal(waza.read(".", columns="b").values, [VALUES[:, 1:]] * 2)
    write_csv("3.csv", "t,a,c", TIMES, VALUES)
    assert '3.csv has no column "b"' in refusal_of("info", ".")


def test_an_rtde_log_gives_its_actual_joints():
    names = [f"{part}_{i}" for part in ("target_q", "actual_q", "actual_qd") for i in range(6)]
    values = np.random.default_rng(0).normal(size=(12, 18))
    np.savetxt("log.csv", np.c_[5000 + TIMES, values], header=" ".join(["timestamp", *names]), comments="")
    assert_array_equal(waza.read("log.csv").values[0], values[:, 6:12])
    assert result_of("info", "log.csv", "--columns", "target_q_*")["features"] == names[:6]


def test_an_episode_column_divides_a_file():
    write_csv("all.csv", "episode,t,a,b", np.repeat([0, 1], 12), np.tile(TIMES, 2), np.tile(VALUES, (2, 1)))
    assert_array_equal(waza.read("all.csv").values, [VALUES, VALUES])


def test_a_written_path_reads_back_exactly_and_its_names_stay_text():
    names = ["=cmd()", 'say "x", y', "Winkel ü"]
    motion = waza.learn("promp", waza.Demos([np.c_[VALUES, TIMES / 3]], names=names))
    motion.save("s.waza")
    run("run", "s.waza", "--samples", 50, "-o", "path.csv")
    assert Path("path.csv").read_text().splitlines()[0] == 't,\'=cmd(),"say ""x"", y",Winkel ü'
    assert_allclose(waza.read("path.csv").values[0], motion.path(50)[1], rtol=1e-12, atol=1e-15)
    assert waza.read("path.csv").names[1:] == names[1:]


def test_mangled_files_never_crash_the_reader():
    random, texts = np.random.default_rng(0), [text.encode() for text in VARIANTS.values()]
    outcomes = set()
    for _ in range(3000):
        data = bytearray(texts[random.integers(len(texts))])
        for place in random.integers(len(data), size=random.integers(1, 6)):
            data[place] = random.choice(list(b',;"\t\n\r #-.e:0(\xff'))
        try:
            outcomes.add(np.isfinite(waza.learn("promp", saved(bytes(data))).path(5)[1]).all())
        except waza.InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
