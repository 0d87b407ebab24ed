"""What is hidden, what stays readable, and what a mark tells."""

import json
import time
from collections import Counter
from copy import deepcopy
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ces_mcp.domain.secret_patterns import MARK
from ces_mcp.domain.secrets import hide_in_text, hide_secrets
from tests.support.samples import APP

KEY, WEAK = "fake0key1for2tests3only4a5", "hunter2"
# Unlike KEY, it holds no telling word.
HEX = "0a1b2c3d4e5f" * 3
URL = f"https://stock.example.com/v1?api_key={KEY}"
# @@ is where the secret goes.
PLACES = [
    "https://stock.example.com/v1?api_key=@@",
    "GET https://stock.example.com/v1?q=tent&access_token=@@&page=2 failed.",
    "401 for url: /v1?apikey=@@. Try again",
    "postgres://shop:@@@db.example.com/orders",
    'API_TOKEN = "@@"',
    "self.client_secret='@@'",
    'PASSWORD: Final[str] = "@@"',
    'API_KEY_PROD = (\n    "@@"\n)',
    'DB_PASS = """@@"""',
    'headers = {"X-Api-Key": "@@", "Accept": "text/plain"}',
    'headers["Authorization"] = "Bearer @@"',
    "{'Authorization': f'Basic @@'}",
    r'body = "{\"password\": \"@@\"}"',
    'connect(user="shop", password="@@")',
    'requests.get(url, auth=("shop", "@@"))',
    "HTTPBasicAuth(user, '@@')",
    'os.getenv("STOCK_API_KEY", "@@")',
    'os.environ.get("SECRET") or "@@"',
    'token = os.environ.get("STOCK", "@@")',
    'if password == "@@":',
    "curl -H 'Authorization: Bearer @@' https://stock.example.com",
    "x-api-key: @@\nother: 1",
    "Server=db;Password=@@;Port=1",
    "The API key is `@@`.",
    "Log in for them. The password is @@.",
    "- name: X-Api-Key\n  in: header\n  schema:\n    type: string\n    default: @@\n- name: size\n  default: large",
    '{"name": "token", "schema": {"enum": ["@@"]}}, {"name": "size", "example": "large"}',
    "variables:\n  apiKey:\n    description: Ours\n    default: '@@'\n  region:\n    default: europe",
    '{"Authorization": "Api-Key @@"}',
    '{"Authorization": "SSWS @@"}',
    '{"Authorization": "Bearer " + "@@"}',
    'url = "https://stock.example.com/v1?api_key=" + "@@"',
    'url = f"https://stock.example.com/v1?api_key=@@{extra}"',
    'CREDENTIALS = ("shop", "@@")',
    'API_TOKEN = os.getenv("STOCK", default="@@")',
    'API_TOKEN = state["t"] or "@@"',
    'API_KEY_STAGING = "@@"',
    '[("api_key", "@@")]',
    "- name: api_key\n  schema:\n    default: @@  # From ops",
    "- name: api_key\n  schema:\n    default: >-\n      @@",
]
PLACES_OF_LONG_KEYS = [
    'MAPS_KEY = "@@"',
    "https://maps.example.com/?key=@@",
    "https://files.example.com/a?sv=1&sig=@@",
    "https://@@@git.example.com/shop",
    "Send Bearer @@ with it.",
    '{"Authorization": "Zoho-oauthtoken @@"}',
    'API_KEYS = {"prod": "@@"}',
    '<wsse:Password Type="text">@@</wsse:Password>',
    "Invalid API key '@@'",
    "Incorrect API key provided: @@.",
    "- schema:\n    default: @@\n  name: X-Api-Key",
    "- name: api_key\n  description: |\n    Notes:\n    Ask ops\n  schema:\n    default: @@",
    "- name: api_key\n  examples:\n    live:\n      value: @@",
]
SHAPES = [
    "AI" + "za" + "Fake0" * 7,
    "s" + "k-" + "Fake0" * 8,
    "s" + "k-proj-" + "Fake-0" * 8,
    "s" + "k_live_" + "Fake0" * 5,
    "gh" + "p_" + "Fake00" * 6,
    "xo" + "xb-" + "0000-" * 3 + "fakefake",
    "AK" + "IA" + "FAKE" * 4,
    "ya" + "29." + "Fake0" * 8,
    ".".join(["ey" + "JFakeFake0", "ey" + "JFakeFake1", "FakeFake2"]),
    "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", "Fake" * 16, "-----END RSA " + "PRIVATE KEY-----"]),
    "\\n".join(["-----BEGIN " + "PRIVATE KEY-----", "Fake" * 16, "-----END " + "PRIVATE KEY-----"]),
]
ORDINARY = [
    "max_tokens = 200",
    'token = response["token"]',
    'token = response.get("token", "")',
    'headers = {"Authorization": "Bearer " + token, "Accept": "text/plain"}',
    'headers = {"Authorization": f"Bearer {token}"}',
    """headers = {"Authorization": f"Bearer {state['token']}"}""",
    '{"Authorization": "Bearer %s" % token}',
    'url = base + "?api_key=" + key + "&q=" + query',
    'url = base+"?api_key="+key+"&q="+query',
    'url = f"https://{user}:{password}@db.example.com/?api_key={key}"',
    'print("Token:", token, "is stale")',
    'api_key = "{{placeholder}}"',
    'API_KEY = "$env_var"',
    "https://stock.example.com/?api_key=$env_var&token=${TOKEN}",
    'token = "$context.variables.token"',
    'api_key = "<your key>"',
    'API_KEY = os.getenv("API_KEY")',
    'API_KEY = os.environ["API_KEY"]',
    'SECRET = "projects/shop/secrets/stock/versions/2"',
    'nextPageToken = "CiAKGjBpNDd2"',
    "https://stock.example.com/?pageToken=CiAKGjBpNDd2&key=price",
    "Ask for the password: never",
    "The password is required, and the key is politeness.",
    'ASK_PASSWORD = "Please enter your password"',
    '{"token": "The token from the login step"}',
    'sort_key="price"',
    'STATE_KEY = "shipping_address_line1"',
    'fields = ["password", "email"]',
    'TOKEN_URL = "https://login.example.com/token"',
    '{"token_type": "Bearer", "auth": "oauth2", "api_key_header": "X-Api-Key"}',
    "def login(token: str, password: Optional[str] = None):",
    "login(token=oauth2_token, key=base64.b64decode(text), secret=self.s3_secret)",
    "def call(auth: oauth2.Flow, grant='urn:ietf:params:oauth:grant-type:saml2-bearer'):",
    'def read(text) -> Cookie:\n    """Parses it."""',
    "Use Basic authentication or a Bearer token. The Basic plan costs 20.",
    "Send the header Authorization: Bearer token",
    "https://shop.example.com:8443/people/jo@example.com",
    "tools/task-lookup-for-returning-customers-2",
    'if text.startswith("-----BEGIN ' + 'PRIVATE KEY-----"):\n    return load(text)',
    "password:\n  type: string\ncount:\n  default: 10",
    "securitySchemes:\n  key:\n    type: apiKey\n    in: header\n    name: X-Api-Key",
    "Offer the Basic 500GB/month plan",
    'Prior authorization is "required"',
    "https://shop.example.com/help?key=returns-policy",
    '{"reset_password": "account_agent"}',
    'issue_key = "PROJ-1234"',
    'token = reply.get("token", "missing")',
    'REQUIRED = ["API_KEY", "BASE_URL"]',
    "token = OAuth2PasswordBearer(getV2AccessToken(), api='google/cloud/ces_v1beta1')",
    "Get a token from projects/p/locations/us/apps/0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f/tools/login",
]


def mark(secret):
    return hide_in_text(f'password = "{secret}"').split('"')[1]


@pytest.mark.parametrize(
    ("place", "secret"),
    [(place, key) for place in PLACES + PLACES_OF_LONG_KEYS for key in (KEY, HEX)]
    + [(place, WEAK) for place in PLACES if "DB_PASS" not in place and "API key" not in place]
    + [(place, shape) for shape in SHAPES for place in ('call("@@", 1)', "Use @@.")]
    + [("https://hooks.slack" + ".com/services/@@", "T0FAKE/B0FAKE/fakefakefake")]
    + [('PASSPHRASE = "@@"', "correct horse battery staple"), ("?token=@@", "swordfish")]
    + [('password = os.getenv("DB", "@@")', "swordfish"), ("?key=@@", "OLDKEY111")]
    + [("?token=@@", f"12|{HEX}"), ('PASSWORD = "@@"', f"$u{HEX}")],
)
def test_only_the_secret_goes_and_it_has_one_mark_everywhere(place, secret):
    hidden = hide_in_text(place.replace("@@", secret, 1))
    assert hidden == place.replace("@@", mark(secret) if "\n" not in secret else hide_in_text(secret), 1)
    assert len(MARK.findall(hidden)) == 1
    assert hide_in_text(hidden) == hidden


@pytest.mark.parametrize(
    "place",
    [
        'client_id, client_secret = "shop", "@@"',
        'API_TOKEN = "a" if TEST else "@@"',
        'API_TOKEN = (\n    "abcd1234efgh5678"\n    "@@"\n)',
        "- name: api_key\n  schema:\n    enum: [test1234abcd, @@]",
        f"API_KEYS = {['@@'] * 20}",
    ],
)
def test_a_key_that_follows_another_value_goes_too(place):
    assert hide_in_text(place.replace("@@", HEX)).count(mark(HEX)) == place.count("@@")


def test_an_id_far_from_any_telling_word_stays():
    text = "token = log_in()\n" + "count += 1\n" * 30 + f'SHEET = "{HEX}"'
    assert hide_in_text(text) == text


@pytest.mark.parametrize(
    "unit", ["a1", "key=", "token='", 'token",', f"{HEX} ", "a/", "default:\n", "auth=("]
)
def test_a_long_text_takes_no_long_time(unit):
    started = time.process_time()
    hide_in_text("token = " + unit * (100_000 // len(unit)))
    assert time.process_time() - started < 5


def test_a_display_name_is_never_searched():
    agent = {"displayName": f"Token {HEX}", "description": f"Token {HEX}"}
    assert hide_secrets(dict(agent), "agents") == agent | {"description": f"Token {mark(HEX)}"}


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_code_and_prose_stay(text):
    assert hide_in_text(text) == text


def test_the_sample_and_the_benchmarks_apps_have_nothing_to_hide(emulator):
    files = sorted((Path(__file__).parents[2] / "scripts/bench/attribution").glob("*/*.yaml"))
    resources = [{"text": file.read_text(encoding="utf-8")} for file in files]
    resources += emulator.state.store.members(f"{APP}/versions")
    assert len(resources) > len(files) > 0
    assert [hide_secrets(deepcopy(each), "versions") for each in resources] == resources


@given(
    st.lists(st.sampled_from(PLACES + PLACES_OF_LONG_KEYS + ORDINARY + SHAPES)), st.sampled_from([KEY, WEAK])
)
def test_hiding_twice_changes_nothing(lines, secret):
    text = "\n".join(line.replace("@@", secret, 1) for line in lines)
    once = hide_secrets({"openApiSchema": text, "pythonCode": text, "token": secret}, "tools")
    assert KEY not in str(once)
    assert hide_secrets(deepcopy(once), "tools") == once


def test_a_mark_is_the_same_in_every_process_and_release():
    assert (mark(KEY), mark(WEAK)) == ("[hidden jqvndf]", "[hidden h]")


@pytest.mark.parametrize("pattern", ["hunter{}", "Summer-{}!", "CorrectHorseBatteryStaple{}"])
def test_a_mark_cannot_confirm_a_guess(pattern):
    guesses = Counter(mark(pattern.format(number)) for number in range(1600))
    assert (len(guesses), min(guesses.values()) > 60) == (16, True)


def test_random_keys_have_marks_of_their_own():
    assert len({mark(f"{KEY}{number}") for number in range(200)}) == 200


def test_fields_keep_their_names_and_the_kind_of_authentication():
    def tool(secret):
        reference = "projects/shop/secrets/stock/versions/2"
        return {
            "customHeaders": {
                "X-Shop": secret,
                "Authorization": f"Bearer {secret}",
                "X-Id": "$context.variables.id",
            },
            "custom_headers": {"X-Shop": secret},
            "apiAuthentication": {
                "bearerTokenConfig": {"token": secret},
                "apiKeyConfig": {
                    "keyName": "X-Key",
                    "requestLocation": "HEADER",
                    "apiKeySecretVersion": reference,
                },
                "oauth_config": {"client_id": "shop", "client_secret_version": secret},
            },
            "authConfig": {
                "oauth2AuthCodeConfig": {"oauthToken": secret},
                "oauth2JwtBearerConfig": {"clientKey": secret},
            },
            "clientCertificateSettings": {"privateKey": secret, "passphrase": secret},
            "inputVariableMapping": {"token": "session_token"},
            "parameters": {
                "properties": {"api_key": {"type": "STRING", "default": secret}},
                "required": ["api_key"],
            },
            "variableDeclarations": [
                {
                    "name": "stock_token",
                    "description": "Ours",
                    "schema": {"type": "STRING", "default": secret},
                },
                {"name": "login", "schema": {"default": {"user": "shop", "password": secret}}},
                {"name": "city", "schema": {"default": "Oslo"}},
            ],
        }

    page = {"nextPageToken": SHAPES[8]}
    assert hide_secrets(page | {"tools": [tool(WEAK)]}, "tools") == page | {"tools": [tool(mark(WEAK))]}


def test_a_schema_is_still_yaml():
    schema = f"{{servers: [{{url: 'x'}}], parameters: [{{name: Authorization, default: Bearer {KEY}}}]}}"
    hidden = yaml.safe_load(hide_secrets({"openApiSchema": schema}, "tools")["openApiSchema"])
    assert hidden["parameters"] == [{"name": "Authorization", "default": f"Bearer ({mark(KEY)[1:-1]})"}]


def test_an_entry_tells_apart_two_passwords_with_one_letter():
    twin = next(guess for number in range(999) if mark(guess := f"winter{number}") == mark(WEAK))

    def entry(old, new):
        sides = {"originalResource": {"token": old}, "newResource": {"token": new}}
        return sides | {"description": f"From {old} to {new}", "dependentResources": [{"token": old}]}

    hidden = hide_secrets(entry(WEAK, twin), "changelogs")
    assert hidden == entry(mark(WEAK), mark(WEAK).replace("]", " new]"))
    assert hide_secrets(deepcopy(hidden), "changelogs") == hidden
    assert hide_secrets(entry(WEAK, WEAK), "changelogs") == entry(mark(WEAK), mark(WEAK))


@pytest.mark.parametrize(
    "entry",
    [
        {"resourceType": "EvaluationDataset", "newResource": {"displayName": URL}, "description": URL},
        {"resource": f"{APP}/evaluations/e", "originalResource": {"description": URL}},
        {"newResource": {"golden": {"turns": [{"steps": [{"userInput": {"text": URL}}]}]}}},
        {
            "resourceType": "Tool",
            "dependentResources": [{"name": f"{APP}/evaluations/e", "description": URL}],
        },
    ],
)
def test_an_entry_about_a_test_stays(entry):
    assert hide_secrets(deepcopy(entry), "changelogs") == entry


def test_an_app_or_a_tool_named_like_a_test_is_no_test():
    for name in (f"{APP}/tools/evaluation_lookup", "projects/p/locations/us/apps/evaluations"):
        entry = {"resource": name, "newResource": {"name": name, "url": URL}}
        assert KEY not in str(hide_secrets(entry, "changelogs"))
    entry = {"resource": "projects/p/locations/us/apps/evaluations/tools/t", "newResource": {"url": URL}}
    assert KEY not in str(hide_secrets(entry, "changelogs"))


@pytest.mark.parametrize(
    "response",
    [
        {"error": URL},
        {"result": {"error_message": URL}},
        {"status": "error", "message": URL},
        {"status": "failed", "reason": URL},
        {"statusCode": 401.0, "url": URL},
        {"success": False, "detail": URL},
        {"isError": True, "content": [{"text": URL}]},
        {"status": "failed", "link": URL},
        {"error": None, "message": URL},
        {"payment": {"error": URL}},
        {"result": f"Error: 401 for url: {URL}"},
        {"ok": False, "message": f"Invalid API key '{KEY}'"},
        {"exception": f"Incorrect API key provided: {KEY}"},
        {"error_details": [{"sent": f"Bearer {KEY}"}]},
        {"code": 401, "message": URL},
    ],
)
def test_the_texts_of_a_tools_response_are_searched_whatever_its_status(response):
    def record(response):
        return {
            "chunks": [{"toolCall": {"args": {"error": URL, "token": KEY}}}],
            "outcome": outcome({"left": 3}, response),
            "rootSpan": {"attributes": {"response": response, "args": {"q": URL}}},
        }

    hidden = json.loads(json.dumps(response).replace(KEY, mark(KEY)))
    assert (
        hide_secrets(json.loads(json.dumps(record(response))), "results")
        == record(hidden)
        != record(response)
    )


def outcome(expected, observed):
    return {
        "expectation": {"toolResponse": {"response": expected}},
        "observedToolResponse": {"response": observed},
    }


@pytest.mark.parametrize(
    "response",
    [
        {"success": False, "payment_token": "tok_chargeDeclined", "authorization": "declined"},
        {"error": {"token": KEY}},
        {"result": f"Your key is at the front desk from three o'clock on. Booking {HEX}"},
    ],
)
def test_the_data_in_a_tools_response_stays(response):
    record = {"outcome": outcome({}, response), "rootSpan": {"attributes": {"response": response}}}
    assert hide_secrets(deepcopy(record), "results") == record


def test_what_an_outcome_expects_is_not_hidden_in_that_outcome():
    def record(unexpected, elsewhere):
        expects = outcome({"link": URL}, {"link": URL, "error": f"Bad token {unexpected}"})
        return {"outcomes": [expects, outcome({}, {"link": URL.replace(KEY, elsewhere)})]}

    assert hide_secrets(record(HEX, KEY), "results") == record(mark(HEX), mark(KEY))


def test_an_operation_does_not_hand_over_an_app():
    type_ = "type.googleapis.com/google.cloud.ces.v1beta."
    exported = {"response": {"@type": f"{type_}ExportAppResponse", "appContent": KEY}}
    created = {"response": {"@type": f"{type_}App", "globalInstruction": URL}}
    page = {"operations": [exported, created, {"error": {"message": URL}}]}
    assert str(hide_secrets(page, "operations")).count(mark(KEY)) == 3


@pytest.mark.parametrize("key", ["FAKEOLDKEY", "fake-old-secret", "FakeOldValue"])
def test_a_key_with_no_digits_is_hidden_in_an_address(key):
    assert MARK.fullmatch(hide_in_text(f"https://maps.example.com/v1?key={key}").partition("=")[2])
