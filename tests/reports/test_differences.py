import pytest
from hypothesis import given
from hypothesis import strategies as st

from ces_mcp.render.differences import pieces
from ces_mcp.wording import told_apart
from tests.support.reporting import command
from tests.support.results import golden, outcome, plant_run, turn, use


def shown(one, other):
    return tuple(
        "".join(f"<{text}>" if differs else text for text, differs in side) for side in pieces(one, other)
    )


@pytest.mark.parametrize(
    "sides",
    [
        ("It costs <12.50>.", "It costs <8.50>."),
        ("Send <a prepaid> label <now>", "Send <your own> label <later>"),
        ("返品は<三>十日以内に承ります。", "返品は<六>十日以内に承ります。"),
        ("您的订单<明>天送达", "您的订单<后>天送达"),
        ("サイズは<M>です", "サイズは<L>です"),
        ("วัน<นี้>", "วัน<นั้น>"),
        ("a " * 3000 + "<b>" + " c" * 3000, "a " * 3000 + "<d>" + " c" * 3000),
    ],
    ids=range(7),
)
def test_only_what_differs_is_marked(sides):
    assert shown(*(side.replace("<", "").replace(">", "") for side in sides)) == sides


def test_unrelated_sentences_are_not_marked():
    sides = "You can return unused items within 30 days.", "Please see our website for the terms on items."
    assert shown(*sides) == sides


@pytest.mark.parametrize(
    ("one", "other", "spelt"),
    [
        ("5 kg of rice", "5\xa0kg of rice", "5[no-break space]kg of rice"),
        ("A-1001", "A-\u200b1001", "A-[zero width space]1001"),
        ("M", "M\n", "M[newline]"),
        ("M", " M ", "[space]M[space]"),
        ("a b", "a  b", "a [space]b"),
        ("café", "cafe\u0301", "cafe[combining acute accent]"),
    ],
)
def test_what_cannot_be_seen_is_spelt_out(one, other, spelt):
    assert told_apart(one, other) == (one, spelt)


@pytest.mark.parametrize("sides", [("Oui\xa0!", "Non\xa0!"), ("a\nb", "a\nb"), ("ab", "a b")])
def test_texts_that_look_as_they_are_stay(sides):
    assert told_apart(*sides) == sides


@pytest.mark.parametrize(
    ("one", "other", "marked"),
    [
        ("Oui\xa0! A-1 in M", "Oui\xa0! A-\u200b1 in L", "Oui\xa0! A-<[zero width space]>1 in <L>"),
        ("ABCD", "AB\u200bCD", "<AB[zero width space]CD>"),
        ("Done.", "Done.\n", "Done.<[newline]>"),
    ],
)
def test_a_character_is_spelt_out_only_where_it_is_the_difference(one, other, marked):
    assert shown(one, other)[1] == marked


@given(st.text("ab1.,日本", max_size=60), st.text("ab1.,日本", max_size=60))
def test_the_pieces_are_the_texts(one, other):
    assert ["".join(piece.text for piece in side) for side in pieces(one, other)] == [one, other]


@pytest.mark.parametrize("arguments", [("diagnose", "r"), ("explain", "greeting")])
def test_the_terminal_spells_it_out(emulator, arguments):
    call = outcome(
        "FAIL", {"toolCall": use("t", a="5 kg", b="M")}, observedToolCall=use("t", a="5\xa0kg", b="M\n")
    )
    plant_run(emulator, "r", [("greeting", golden(turn(call)))])
    printed = command(emulator, *arguments).stdout
    assert 'a = "5[no-break space]kg"' in printed
    assert 'b = "M[newline]"' in printed
