"""What is hidden, what stays readable, and what a mark tells."""

import json
from collections import Counter
from copy import deepcopy
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ces_mcp.domain.secret_patterns import MARK
from ces_mcp.domain.secrets import hide_in_text, hide_secrets
from ces_mcp.domain.tool_errors import error_in
from tests.support.samples import APP

KEY, WEAK = "fake0key1for2tests3only4a5", "hunter2"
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
]
PLACES_OF_LONG_KEYS = [
    'MAPS_KEY = "@@"',
    "https://maps.example.com/?key=@@",
    "https://files.example.com/a?sv=1&sig=@@",
    "https://@@@git.example.com/shop",
    "Send Bearer @@ with it.",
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
]


def mark(secret):
    return hide_in_text(f'password = "{secret}"').split('"')[1]


@pytest.mark.parametrize(
    ("place", "secret"),
    [(place, KEY) for place in PLACES + PLACES_OF_LONG_KEYS]
    + [(place, WEAK) for place in PLACES if "DB_PASS" not in place and "API key" not in place]
    + [(place, shape) for shape in SHAPES for place in ('call("@@", 1)', "Use @@.")]
    + [("https://hooks.slack" + ".com/services/@@", "T0FAKE/B0FAKE/fakefakefake")]
    + [('PASSPHRASE = "@@"', "correct horse battery staple"), ("?token=@@", "swordfish")],
)
def test_only_the_secret_goes_and_it_has_one_mark_everywhere(place, secret):
    hidden = hide_in_text(place.replace("@@", secret, 1))
    assert hidden == place.replace("@@", mark(secret) if "\n" not in secret else hide_in_text(secret), 1)
    assert len(MARK.findall(hidden)) == 1
    assert hide_in_text(hidden) == hidden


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
        {"error": None, "message": URL, "token": KEY},
        {"payment": {"error": URL}},
    ],
)
def test_a_tools_response_is_searched_only_if_the_tool_failed(response):
    call = {"toolCall": {"args": {"error": URL, "token": KEY}}}
    outcome = {
        "expectation": {"toolResponse": {"response": response}},
        "observedToolResponse": {"response": response},
    }
    record = {
        "chunks": [call],
        "outcome": outcome,
        "rootSpan": {"attributes": {"response": response, "args": {"q": URL}}},
    }
    hidden = hide_secrets(json.loads(json.dumps(record)), "results")
    for observed in (hidden["outcome"]["observedToolResponse"], hidden["rootSpan"]["attributes"]):
        assert (KEY not in str(observed["response"])) == bool(error_in(response))
        observed["response"] = response
    assert hidden == record


def test_an_operation_does_not_hand_over_an_app():
    type_ = "type.googleapis.com/google.cloud.ces.v1beta."
    exported = {"response": {"@type": f"{type_}ExportAppResponse", "appContent": KEY}}
    created = {"response": {"@type": f"{type_}App", "globalInstruction": URL}}
    page = {"operations": [exported, created, {"error": {"message": URL}}]}
    assert str(hide_secrets(page, "operations")).count(mark(KEY)) == 3
