import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perftui.results.maqao.hotspots import read_functions, read_loops
from perftui.results.table import integer, number
from tests.fuzz.results import exercise, seeds

CLEAN = "function_name;source_info;time_p;time_s;\nrésidu;a.c:3-9;37.5;1204.25;\n"

SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(";", "\t").encode("utf-16"),
    "latin-1": CLEAN.encode("latin-1"),
    "gzip": gzip.compress(CLEAN.encode()),
    "commas": CLEAN.replace(";", ",").encode(),
    "decimal commas": CLEAN.replace("37.5", "37,5").replace("1204.25", "1.204,25").encode(),
    "formatted": CLEAN.replace("37.5", "37.5%").replace("1204.25", '"1,204.25"').encode(),
    "title and blank rows": ("sep=;\nHot functions;;;\n\n" + CLEAN + ";;;;\n\n").encode(),
    "padded capitals": CLEAN.replace("function_name", " Function Name ").replace(";", " ; ").encode(),
    "no last newline": CLEAN.rstrip("\n").encode(),
}


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_a_table_saved_again_reads_like_a_clean_one(data):
    assert read_functions(data) == read_functions(CLEAN.encode())
    assert read_functions(data).hotspots[0][1:4] == ("résidu", 37.5, 1204.25)


def test_a_spreadsheets_total_is_no_loop():
    profile = read_loops(b"loop_id;function_name;time_p\n7.0;f;40\nTotal;;40\n")
    assert ([spot.name for spot in profile.hotspots], profile.troubles) == (["f loop 7"], ("1 row could not be read",))


def test_a_lone_mark_is_a_decimal_unless_the_number_is_whole():
    assert (number("2,510"), integer("2,510"), integer("544.036"), integer("8.0")) == (2.51, 2510, 544036, 8)
    assert [number(text) for text in ("", "inf", "nan", "Not Available")] == [None] * 4


@given(st.sampled_from(seeds()), st.lists(st.tuples(st.integers(0, 1 << 20), st.binary(max_size=6)), max_size=8))
def test_no_damage_crashes_a_reader(seed, edits):
    data = bytearray(seed)
    for place, patch in edits:
        start = place % (len(data) + 1)
        data[start : start + len(patch)] = patch
    exercise(bytes(data))
