import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ces_mcp.jobs.report_page.marks import marked, marked_fields


@pytest.mark.parametrize(
    ("expected", "observed", "sides"),
    [
        ("It costs 12.50.", "It costs 8.50.", ("It costs <del>12.50</del>.", "It costs <ins>8.50</ins>.")),
        ("a warranty", "a 10 year warranty", ("a warranty", "a <ins>10 year</ins> warranty")),
        (None, "<b>", ("", "&lt;b&gt;")),
        ("a", "<b>", ("<del>a</del>", "<ins>&lt;b&gt;</ins>")),
        ("a", "b\x1b", ("<del>a</del>", "<ins>b\\x1b</ins>")),
        ("5 kg", "5\xa0kg", ("5<del>[space]</del>kg", "5<ins>[no-break space]</ins>kg")),
        ([1, 2], [1, 3], ("[1, <del>2</del>]", "[1, <ins>3</ins>]")),
    ],
)
def test_only_what_differs_is_marked(expected, observed, sides):
    assert marked(expected, observed, 100) == sides


def test_a_late_difference_survives_clipping():
    assert marked("same " * 100 + "yes", "same " * 100 + "no", 60)[1].endswith("<ins>no</ins>")


@given(st.text("ab<>&%\"'é日", max_size=30), st.text("ab<>&%\"'é日", max_size=30))
def test_marking_adds_marks_and_nothing_else(expected, observed):
    for text, side in zip((expected, observed), marked(expected, observed, 100), strict=True):
        bare = re.sub("</?(del|ins)>", "", str(side))
        assert "<" not in bare
        assert html.unescape(bare) == text


def test_a_wrong_field_is_the_last_to_be_left_out():
    same = {f"a{n}": n for n in range(9)}
    expected, _ = marked_fields(same | {"z": 1}, same | {"z": 2}, 80, {"z"})
    assert expected == "a0 = 0\nz = <del>1</del>\n<i>and 8 more</i>"


def test_a_fields_name_stays_text():
    assert marked({"<b>": "4"}, {"<b>": 4}, 100) == (
        "&lt;b&gt; = <del>&#34;</del>4<del>&#34;</del>",
        "&lt;b&gt; = 4",
    )
