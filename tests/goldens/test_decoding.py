import codecs
import subprocess
import sys

import pytest

from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.goldens.reader import read

HEADER = "display_name,turn_index,action_type,text_content\n"
# chardet reads only the first 200 KB unless it is told otherwise.
ASCII_ROWS = "".join(f"Case {number},1,INPUT_TEXT,{'Where is my order? ' * 50}\n" for number in range(300))
WESTERN = [
    *("It’s £5 – “général”…", "¿Qué pasó? ¡Sí!", "Größe: 5 m², 20 €", "Informações à mão", "un café crème"),
    *("Acme® Widget™", "Straße", "più tardi", "Eén bestelling, geïnstalleerd", "extensões", "José"),
    *(
        "Muñoz",
        "Søren",
        "Niccolò",
        "Gößmann",
        "don’t say it’s late",
        "That costs £5",
        "Hvar er pöntunin mín?",
    ),
]


def sheet(text, rows_above=""):
    return f'{HEADER}{rows_above}Last,1,INPUT_TEXT,"{text}"\n'


def last_text(reading):
    return reading.goldens[-1].steps[0].cells["text_content"]


@pytest.mark.parametrize("rows_above", ["", ASCII_ROWS], ids=["tiny", "past 200 KB"])
@pytest.mark.parametrize("text", WESTERN)
def test_western_text_is_read_and_the_guess_is_stated(text, rows_above):
    reading = read(sheet(text, rows_above).encode("cp1252"))
    assert last_text(reading) == text
    assert "Windows-1252" in reading.assumption


@pytest.mark.parametrize("rows_above", ["", ASCII_ROWS], ids=["tiny", "past 200 KB"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "utf-32-le"])
def test_unicode_is_read_without_a_warning(encoding, rows_above):
    reading = read(sheet("注文 é 🙂", rows_above).encode(encoding))
    assert (last_text(reading), reading.assumption) == ("注文 é 🙂", "")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("注文した商品はいつ届きますか", "cp932"),
        ("Где мой заказ", "cp1251"),
        ("Πού είναι η παραγγελία μου", "cp1253"),
        ("我的订单在哪里", "gb18030"),
        ("주문하신 상품은 내일 도착합니다", "cp949"),
        ("我的訂單在哪裡", "big5"),
        ("Proszę o przesyłkę. Chcę zwrócić towar, płatność kartą. Dziękuję", "cp1250"),
        ("Zásilka přijde zítra. Můžete mi pomoci? Chci vrátit zboží, děkuji", "cp1250"),
        ("Siparişim nerede? Adresimi değiştirmek istiyorum. Kargonuz yarın ulaşacak mı?", "cp1254"),
        ("Pasūtījums ir ceļā. Es vēlos atgriezt preci. Kādas ir piegādes izmaksas?", "cp1257"),
        ("Đơn đâu? Tôi đang đi, chưa đưa đơn cho công ty", "cp1258"),
    ],
)
def test_another_code_page_is_read_and_the_warning_shows_a_word_of_it(text, encoding):
    reading = read(sheet(text).encode(encoding))
    assert last_text(reading) == text
    assert encoding.removeprefix("cp") in reading.assumption
    assert repr(text.split()[0]) in reading.assumption


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("注文はどこですか", "shift_jis"),
        ("日本", "shift_jis"),
        ("주문 확인", "euc_kr"),
        ("Proszę o przesyłkę", "cp1250"),
        ("un café crème", "mac_roman"),
        ("Ã©", "cp1252"),
    ],
)
def test_the_option_wins_over_the_guess(text, encoding):
    reading = read(sheet(text).encode(encoding), encoding)
    assert (last_text(reading), reading.assumption) == (text, "")


@pytest.mark.parametrize(
    ("text", "encoding", "other_reading"),
    [
        ("Proszę o przesyłkę", "cp1250", "cp1252 gives 'Proszê'"),
        ("Siparişim nerede?", "cp1254", "cp1250 gives 'Sipariţim'"),
        ("Ačiū", "cp1257", "cp1252 gives 'Aèiû'"),
        ("返品", "cp932", "cp1252 gives '•Ô•i'"),
        ("반품", "cp949", "cp1252 gives '¹ÝÇ°'"),
        ("退货", "gb18030", "cp1252 gives 'ÍË»õ'"),
        # These bytes are no Western text, and the ASCII round them favours any other Latin code page.
        ("在庫", "cp932", "cp1250 gives 'ŤÝŚÉ'"),
        # These two are the same bytes.
        ("Forsın", "cp1254", "cp1252 gives 'Forsýn'"),
        ("Forsýn", "cp1252", "cp1254 gives 'Forsın'"),
    ],
)
def test_a_tie_is_an_error_that_shows_each_reading_until_the_encoding_is_given(text, encoding, other_reading):
    content = sheet(text).encode(encoding)
    reading = read(content)
    [problem] = reading.problems
    assert (problem.severity, reading.goldens) == ("error", [])
    assert f"{encoding} gives {text.split()[0]!r}" in problem.message
    assert other_reading in problem.message
    assert "CSV UTF-8" in problem.message
    assert "--encoding" in problem.message
    assert last_text(read(content, encoding)) == text


def test_a_tie_shows_a_word_that_differs_and_not_the_first_beyond_ascii():
    [problem] = read(sheet("Café Proszę o przesyłkę").encode("cp1250")).problems
    assert "cp1250 gives 'Proszę'" in problem.message
    assert "cp1252 gives 'Proszê'" in problem.message


def test_code_pages_that_read_alike_do_not_tie():
    reading = read(sheet("Köszönöm szépen, minden jó").encode("cp1250"))
    assert (last_text(reading), reading.problems) == ("Köszönöm szépen, minden jó", [])


@pytest.mark.parametrize(("text", "encoding"), [("Proszę o przesyłkę", "cp1250"), ("返品", "cp932")])
def test_english_rows_do_not_outvote_the_one_that_tells(text, encoding):
    [problem] = read(sheet(text, ASCII_ROWS).encode(encoding)).problems
    assert f"{encoding} gives {text.split()[0]!r}" in problem.message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_wins_over_the_option(encoding):
    assert last_text(read(sheet("Café").encode(encoding), "shift_jis")) == "Café"


@pytest.mark.parametrize(
    "text", ["+ZeVnLIqe-", "~{<:Ky2;S{#,~}", "<meta charset=koi8-r> é", "<meta charset=cp500>"]
)
def test_what_a_cell_says_does_not_choose_the_encoding(text):
    assert last_text(read(sheet(text).encode())) == text


@pytest.mark.parametrize(
    ("content", "encoding", "words"),
    [
        (b"\xd0\xcf\x11\xe0" + bytes(99), "", ".xls workbook"),
        (b"PK\x03\x04rest", "cp1252", "workbook"),
        (b"\x89PNG\r\n\x1a\n" + bytes(99), "", "Line 1 is not valid utf-8. Save the sheet as CSV"),
        (sheet("Café au lait").encode("cp1252"), "utf-8", "Line 2 is not valid utf-8"),
        (codecs.BOM_UTF8 + sheet("Café").encode()[:-3], "", "Line 2 is not valid utf-8"),
        (sheet("\ud800"), "", "Line 2 is not valid utf-8"),
    ],
)
def test_a_file_that_cannot_be_decoded_says_why(content, encoding, words):
    [problem] = read(content, encoding).problems
    assert words in problem.message


@pytest.mark.parametrize(
    ("title", "text"),
    [("BMW goldens\n", "hi"), ("BMW goldens\n", "Größe"), ("", "a\x01\x02\x03 é"), ("", "a\0\0b")],
)
def test_utf_8_that_looks_like_a_binary_file_is_read(title, text):
    reading = read((title + sheet(text)).encode())
    assert (last_text(reading), reading.assumption) == (text, "")


@pytest.mark.parametrize("encoding", ["klingon", "zlib", "punycode", "a\0"])
def test_only_text_encodings_are_taken(encoding):
    with pytest.raises(ArgumentError, match="shift_jis"):
        read(b"x", encoding)


@pytest.mark.slow
def test_chardet_is_not_imported_until_a_file_is_read():
    script = "import sys, ces_mcp.jobs.goldens.reader; sys.exit('chardet' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
