"""Finding keys and passwords in code, schemas, addresses and prose."""

import re
from collections.abc import Iterator

MARK = re.compile(r"[\[(](?P<words>hidden[ ][b-v](?:[b-v]{5})?(?P<new>[ ]new)?)[\])]")
VALUE_KEYWORDS = ("default", "example", "const", "enum")
"""Where a schema gives a value."""
Span = tuple[int, int]

# Every pattern starts at a literal or at the start of a word, and its repeats are bounded or never give back, so
# the time is linear in the text.
_KNOWN_SHAPE = re.compile(
    r"""-----BEGIN[A-Z ]{0,20}PRIVATE\ KEY-----(?=(?:\\[rn]|[\s"']){0,80}+(?:[\w+/]{16}|Proc-Type))
        (?:[^-]++|-(?!----))*+(?:-----END[A-Z ]{1,32}-----)?
    | (?<![\w-])(?:
        (?:AIza|ya29\.|GOCSPX-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k_(?:live|test)_|sk-(?:proj|ant|svcacct)-)
            [\w-]{16}[\w.-]*(?<!\.)
        | sk-\w{20,}+ | A[KS]IA[A-Z0-9]{16}\b | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+
    )""",
    re.VERBOSE | re.ASCII,
)
# Places that hold a credential whatever it is called: in an address, in `auth=(user, "…")` and after Bearer.
_IN_PLACE = re.compile(
    r"""://[^\s/:@"']{0,100}+:(?P<password>[^\s/"'?\#]{1,200})@
    | ://(?P<user>[\w-]{20,200}+)@
    | hooks\.slack\.com/(?:services|workflows|triggers)/(?P<webhook>[\w/-]{16,}+)
    | [?&]code=(?P<code>[\w%=-]{30,}+)
    | (?:auth[ ]?=[ ]?|Auth)\((?:[\w.]{1,80}+|"[^"\n]{0,80}+"|'[^'\n]{0,80}+'),\s{0,80}+
        ["'](?P<login>[^"'\n]{1,200}+)["']
    | (?:[Bb]earer|Basic)\ (?P<bearer>(?=[\w.~+/-]{0,200}[0-9=]|[\w-]{20})[A-Za-z0-9][\w.~+/-]{7,}+=*+)""",
    re.VERBOSE | re.ASCII,
)
_NAME_END = re.compile(
    rb"(?:key|token|secret|pass(?:word|wd|phrase)?|pwd|credentials?|auth(?:orization)?|cookie|sig(?:nature)?|appid)"
    rb"(?:[_-]?(?:v?\d{1,4}|value|prod|dev|test|old|new))?(?![\w-])"
)
_NAME_START = re.compile(r"(?<![\w-])[\w-]++$", re.ASCII)
_GETTER = r"""[\w.]{0,40}(?:getenv|get|setdefault)\(\s*+(?:"[^"\n]{0,80}+"|'[^'\n]{0,80}+')"""
# What may follow a name: `= "…"`, `": "…"`, `: str = "…"`, `= getenv("X", "…")`, `", "…"`, `") or "…"`, `is "…"`.
_LITERAL = re.compile(
    rf"""(?: (?:\\?["'])?\]?[ ]*+(?::[ ]*+[\w\[\]| ]{{1,30}}?=|[=!:]=|[=:])[ ]*+(?:(?:\(|\\\n)\s*+)?
            (?:{_GETTER}(?:,\s*+|\)[ ]or[ ]))?
        | (?P<argument>["'],\s*+(?:default=)?) | ["']\)[ ]or[ ] | [ ]is:?[ ] )
    [rbf]?(?P<quote>\"{{3}}|'{{3}}|\\?["'`])(?P<value>(?:(?!(?P=quote))(?:\\.|[^\n\\])){{1,4000}}+)(?P=quote)""",
    re.VERBOSE,
)
# The same without quotes, as in a query, a header, YAML or prose.
_BARE = re.compile(
    r"""(?:=|:[ ]*+|[ ]is:?[ ])(?P<scheme>(?:Bearer|Basic|Token)[ ])?
    (?P<value>[\w+/%~!@*$-]++(?:[.:=]++[\w+/%~!@*$-]++){0,5}+=*+)(?![(\[{])""",
    re.VERBOSE | re.ASCII,
)
_BEFORE_AN_ARGUMENT = re.compile(r"""(?:getenv|get|setdefault|header|variable)\(\s*["']$""")
_SCHEMA_PART = re.compile(
    rf"""(?<![\w-])(?: name["']?:[ ]*+["']?(?P<name>[\w-]++)
    | (?:{"|".join(VALUE_KEYWORDS)})["']?:\s*+(?:[\[-]\s*+(?!hidden))?["']?(?P<value>[^\n"',\]}}]++)
    | (?!schema|description)(?P<property>[\w-]++)["']?:[ ]*+[\r\n{{] )""",
    re.VERBOSE,
)


def secrets_in_text(text: str) -> Iterator[Span]:
    """Finds secrets in code, a schema, an address or prose. The spans may overlap."""
    yield from (found.span() for found in _KNOWN_SHAPE.finditer(text))
    for found in _IN_PLACE.finditer(text):
        yield from _in_group("secret", found, str(found.lastgroup))
    # As ASCII, so that lowering the case moves nothing.
    ends = [found.end() for found in _NAME_END.finditer(text.encode("ascii", "replace").lower())]
    for end in ends:
        if name := _NAME_START.search(text, max(end - 100, 0), end):
            yield from _after(name)
    owner = ""
    # In an OpenAPI schema, a default comes some lines after the name of its parameter.
    for found in _SCHEMA_PART.finditer(text) if ends else ():
        owner = found["name"] or found["property"] or owner
        if found["value"]:
            yield from _in_group(owner, found, "value")


def _after(name: re.Match[str]) -> Iterator[Span]:
    """Finds the secret that the text gives to this name."""
    text, before = name.string, name.string[max(name.start() - 40, 0) : name.start()]
    if literal := _LITERAL.match(text, name.end()):
        is_in_a_list = literal["argument"] and not _BEFORE_AN_ARGUMENT.search(before)
        # In `"Token: " + token + "."`, the quote closes a string.
        if not is_in_a_list and not re.match(r"[\s,)]|\.format|\+.*\+$", literal["value"]):
            yield from _in_group(name[0], literal, "value")
    elif bare := _BARE.match(text, name.end()):
        if before.endswith(("?", "&", "&amp;")):
            is_api_key = name[0] == "key" and len(bare["value"]) >= 8
            yield from _in_group("secret" if is_api_key else name[0], bare, "value")
        elif bare["scheme"] or not _is_prose_or_code(bare):
            yield from _in_group(name[0], bare, "value")


def _is_prose_or_code(bare: re.Match[str]) -> bool:
    """As in `password: never`, `auth: oauth2.Flow` and `login(token=oauth2_token)`."""
    value = bare["value"]
    if not any(map(str.isdigit, value)):
        return len(value) < 20 or "." in value or "_" in value
    is_an_argument = bare[0].startswith("=") and bare.string.startswith((",", ")"), bare.end())
    return len(value) < 6 or ((is_an_argument or "." in value) and bool(_IDENTIFIER.fullmatch(value)))


def _in_group(name: str, found: re.Match[str], group: str) -> Iterator[Span]:
    offset = found.start(group)
    return ((offset + start, offset + end) for start, end in secrets_in_value(name, found[group]))


_SECRET_NAME = re.compile(
    r"""(?: (?P<password>pass(?:word|wd|phrase)|pwd|secret|(?:db|user|smtp|admin)pass)
    | (?<!page)(?<!next)(?<!sync)(?<!stop)(?<![eb]os)(?<!pad)token | credentials? | authorization | cookie
    | (?:api|access|app|auth|client|license|private|secret|signing|subscription)key
    | (?P<doubtful>key|(?<!o)auth|pass|sig|signature|appid)
    )(?:v?\d{1,4}|value|version|prod|dev|test|old|new)?$""",
    re.VERBOSE,
)
_SCHEME = re.compile(r"\s*+(?:(?:bearer|basic|token)(?:\s++|$))?", re.IGNORECASE)
# A mark, a placeholder, a reference to where the secret is kept, or a word that only describes it.
_STAND_IN = re.compile(
    rf"""{MARK.pattern} | \{{(?:[A-Za-z_][^{{}}]{{0,80}}+|\d?)\}} | %s$ | ^(?: \{{ | <.*>$ | \$[A-Za-z_][\w.]*$ | \W*$
    | https?:// | projects/[^/]+/secrets/ | (?i:none|null|true|false|string|token|password|secret|api_?key)$ )""",
    re.VERBOSE,
)
_IDENTIFIER = re.compile(r"[a-z]{1,19}\d{0,2}(?:[_.][a-z]{1,19}\d{0,2})*", re.IGNORECASE)
_SENTENCE = re.compile(r"[.?!:]$|password|secret|[^\x00-\x7f]", re.IGNORECASE)


def secrets_in_value(name: str, value: str) -> Iterator[Span]:
    """Finds the value that is given to a name, if it is a secret. `Bearer` and the like stay."""
    if not (named := _SECRET_NAME.search(re.sub(r"[\W_]", "", name[-80:]).lower())):
        return
    secret = value[(start := scheme.end() if (scheme := _SCHEME.match(value)) else 0) :].rstrip()
    if _STAND_IN.search(secret):
        return
    if " " in secret and "cookie" not in named[0] and (not named["password"] or _SENTENCE.search(secret)):
        return
    # Most names that end in `key` are of a sort order or a dictionary.
    if named["doubtful"] and (_IDENTIFIER.fullmatch(secret) or not _is_key_like(secret)):
        return
    yield start, start + len(secret)


def _is_key_like(text: str) -> bool:
    return len(text) >= 20 or (len(text) >= 8 and any(map(str.isdigit, text)))
