import pytest
from hypothesis import given
from hypothesis import strategies as st

from ces_mcp.domain.redaction import Redactor, blanked
from ces_mcp.domain.runs.run import stands_alone
from tests.support.samples import APP


@pytest.mark.parametrize(
    "number",
    [
        "+1 415 555 0132",
        "+1 (415) 555-0132",
        "(415) 555-0132",
        "(415) 555.0132",
        "415.555.0132",
        "1-800-555-0100",
        "555-0132",
        "4155550132",
        "+44 (0)20 7946 0958",
        "020 7946 0958",
        "06.39.98.12.34",
        "06 39 98 12 34",
        "612 345 678",
        "090-1234-5678",
        "０９０－１２３４－５６７８",
        "03（1234）5678",
        "4 1 5 5 5 5 0 1 3 2",
        "4111 1111 1111 1111",
        "4111-1111-1111-1111",
        "4111  1111  1111  1111",
        "4111 - 1111 - 1111 - 1111",
        "4111  1111  1111 1111",
        "4111111111111111",
        "000-12-3456",
        "31926819",
        "GB82 WEST 1234 5698 7654 32",
        "DE89370400440532013000",
        "FR14 2004 1010 0505 0001 3M02 606",
    ],
)
@pytest.mark.parametrize("around", ["{}", "Call {}.", "({}), on 2026-09-17", "番号は{}です", "ACC{} 10:30"])
def test_numbers_are_masked(number, around):
    if number[0].isalpha() and around.startswith("ACC"):
        around = "IBAN:{} 10:30"
    assert Redactor().text(around.format(number)) == around.format("[number 1]")


@pytest.mark.parametrize(
    "address",
    [
        "editor@example.com",
        "A.b+c_1@mail.example.co.uk",
        "o'editor@example.com",
        "é@example.com",
        "a%40example.com",
    ],
)
@pytest.mark.parametrize("around", ["{}", "Write to '{}'.", "<{}>", "メールは{}です", "?to={}&x=1"])
def test_addresses_are_masked(address, around):
    assert Redactor().text(around.format(address)) == around.format("[email 1]")


@pytest.mark.parametrize(
    "text",
    [
        "2026-09-17T02:00:00.123456789Z",
        "2026-09-17 02:00:00+09:00",
        "Order 1234 2026-09-17 10:30",
        "17.09.2026, 09/17/2026 and 2020-2024",
        "build-20260917-020000 and 20260917",
        "0.123456789s, 3.14159265358 and 37.774929 -122.419416",
        "$1,234,567,890.12, 12 500 000, 1.500.000.000, 25000000, $123456789 and 123 456 789 €",
        "12.50 13.50 14.50 and 9.00-17.00",
        "500-1000 or 1000-2000 points",
        "1250 - 1375 points in 2024 - 2025 - 2026",
        "Order A-1001, postcode 94103, v1.2.3",
        "projects/123456789012/locations/us/apps/1234567890/evaluations/9876543210",
        "adk-12345678-1234-4234-8234-123456789012",
        "0123456789abcdef0123456789012345",
        "{@TOOL: check_stock} and 5@3.50",
        "[number 1] and [email 2/2]",
    ],
)
def test_ordinary_figures_and_ids_stay(text):
    assert Redactor().text(text) == text


def test_a_value_keeps_its_mask_and_no_other_value_has_it():
    text = "415-555-0132, 415-555-0133, 415-555-0132, (415) 555 0132, a@example.com, A@example.com"
    assert Redactor().text(text) == "[number 1], [number 2], [number 1], [number 1/2], [email 1], [email 1/2]"


def test_a_resource_is_masked_by_what_each_field_is():
    call = {"id": "123456789", "tool": f"{APP}/tools/123456789"}
    kept = {"etag": "123456789", "sequenceNumber": "123456789", "nextPageToken": "a123456789"}
    plain = {"createdAt": 1789610400123, "ratio": 0.123456789, "count": 12, "ok": True, "author": "Homer"}
    args = {"id": 4155550132, "float": 4155550132.0, "text": "4155550132", "a@example.com": [None]}
    resource = {"createdBy": "An editor", "audio": "UklGRg==", "toolCall": call | {"args": args | plain}}
    masked = {"id": "[number 1]", "float": "[number 1]", "text": "[number 1/2]", "[email 1]": [None]}
    assert Redactor().resource(resource | kept) == kept | {
        "createdBy": "[author 1]",
        "audio": "[media 1]",
        "toolCall": call | {"args": masked | plain},
    }


def test_blanked_resources_are_equal_however_they_were_numbered():
    redactor, resource = Redactor(), {"text": "Call 415-555-0132", "args": {"to": "a@example.com"}}
    redactor.text("415-555-0199 b@example.com")
    assert blanked(redactor.resource(resource)) == blanked(resource) != blanked(resource | {"text": "Call"})


@given(st.lists(st.text("0123456789 -+().@ab", max_size=24), min_size=2, max_size=2, unique=True))
def test_texts_that_differ_still_differ(texts):
    redactor = Redactor()
    assert redactor.text(texts[0]) != redactor.text(texts[1])


@pytest.mark.parametrize(
    ("retried", "shown"),
    [("415-555-0132", "415-555-0132"), ("415-555-0177", "[number 1]"), ("jo@example.com", "[email 1]")],
)
def test_a_retry_keeps_only_the_id_of_a_run(retried, shown):
    runs = [{"displayName": f"Retry 1 of run {retried}"}, {"name": f"{APP}/evaluationRuns/415-555-0132"}]
    name = Redactor().resource({"evaluationRuns": runs})["evaluationRuns"][0]["displayName"]
    assert (name, stands_alone(name)) == (f"Retry 1 of run {shown}", False)
