"""Finding keys and passwords in code, schemas, addresses and prose.

A word that looks like a key is one if a telling word, such as `token`, stands near it, whatever the syntax. A weak
secret looks like any other word, so it is found only where it is given to a name, or in a credential's place.
"""

import re
from collections.abc import Iterator

MARK = re.compile(r"[\[(](?P<words>hidden[ ][b-v](?:[b-v]{5})?(?P<new>[ ]new)?)[\])]")
VALUE_KEYWORDS = ("default", "example", "const", "enum")
"""Where a schema gives a value."""
A_FEW_LINES, A_FEW_WORDS = 300, 30
"""How near a telling word must be, in characters."""
Span = tuple[int, int]

# Every pattern starts at a literal or at the start of a word, and its repeats are bounded or never give back, so
# the time is linear in the text.
_KNOWN_SHAPE = re.compile(
    r"""-----BEGIN[A-Z ]{0,20}PRIVATE\ KEY-----(?=(?:\\[rn]|[\s"']){0,80}+(?:[\w+/]{16}|Proc-Type))
        (?:[^-]++|-(?!----))*+(?:-----END[A-Z ]{1,32}-----)?
    | (?<![\w-])(?:
        (?:AIza|ya29\.|GOCSPX-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k_(?:live|test)_|sk-(?:proj|ant|svcacct|or)-)
            [\w-]{16}[\w.-]*(?<!\.)
        | sk-\w{20,}+ | A[KS]IA[A-Z0-9]{16}\b | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+ )""",
    re.VERBOSE | re.ASCII,
)
_IN_PLACE = re.compile(
    r"""://[^\s/:@"']{0,100}+:([^\s/"'?\#]{1,200})@ | ://([\w-]{20,200}+)@
    | hooks\.slack\.com/(?:services|workflows|triggers)/([\w/-]{16,}+)
    | (?:auth[ ]?=[ ]?|Auth)\([^,()\n]{1,80}+,\s{0,80}+["']([^"'\n]{1,200}+)["']
    | (?:[Bb]earer|Basic(?=\ [\w+/]++=))\ ((?=[\w.~+/-]{0,200}[0-9=]|[\w-]{20})[A-Za-z0-9][\w.~+/-]{7,}+=*+)""",
    re.VERBOSE | re.ASCII,
)
_TELLING = re.compile(
    r"(?i:(?:key|(?<!page)(?<!page_)token|secret|pass(?:word|wd|phrase)|\Bpass|pass(?==|$)|pwd|_pw|[?&]code"
    r"|cred(?:ential)?|auth(?:orization)?|bearer|jwt|cookie|sig(?:nature)?|appid)s?)(?![a-z])"
)
# A resource's name is passed over. A slash is part of a word, as in base64, except in an address.
_LONG_WORD = re.compile(
    r"projects/[\w./-]++|(?<![\w+-])((?<![.:/])[\w+/-]{16,}+|[\w+-]{16,}+)(?:==?\B)?", re.ASCII
)
_NAME = re.compile(
    r"""(?<![\w-])(?P<name>[\w-]++)
    (?: (?:\\?["'])?\]?[ \t]*+(?::[ ]*+[\w.\[\]| ]{1,30}?=|[=!:]=|[=:])[ ]*+ | [ ]is:?[ ] | ["'](?=[,)]) )""",
    re.VERBOSE | re.ASCII,
)
_VALUE = re.compile(
    r"""(?:[(\\]\s++)?[rbfu]?(?P<quote>"{3}|'{3}|\\?["'`])(?![\s,)]|\.format|\+\w+\+)  # Unless it closes a string.
        (?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n\\])){1,4000}+)(?P=quote)
    | (?P<scheme>(?:Bearer|Basic|Token)[ ])?(?P<bare>[\w+/%~!@*$-]++(?:[.:=|]++[\w+/%~!@*$-]++){0,5}+=*+)(?![(\[])""",
    re.VERBOSE | re.ASCII,
)
# A quoted word later in the statement, such as a fallback. After a bracket or in capitals, it is a name to look up.
_LATER_VALUE = re.compile(
    r"""(?:default=|[^\n:=]){0,120}?(?<![\w(\[])["'](?![A-Z_]++["'])(\w[^\s"']{5,200}+)["'](?!:)"""
)
_SCHEMA_PART = re.compile(
    rf"""(?<![\w-])(?: name["']?:[ ]*+["']?(?P<name>[\w-]++)
    | (?:{"|".join(VALUE_KEYWORDS)})["']?:\s*+(?:[\[>|-]++\s*+(?!hidden))?["']?(?P<value>(?:(?![ ]\#)[^\n"',\]}}])++)
    | (?!schema|description)(?P<property>[\w-]++)["']?:[ ]*+[\r\n{{] )""",
    re.VERBOSE,
)
_SECRET_NAME = re.compile(
    r"""(?<!reset)(?<!forgot)(?<!change)(?<!wrong)(?<!invalid)(?<!missing)(?<!has)
    (?: (?P<password>pass(?:word|wd|phrase)|pwd|secret|(?:db|user|smtp|admin)pass) | (?P<header>authorization|cookie)
    | (?<!page)(?<!next)(?<!sync)(?<!stop)(?<![eb]os)(?<!pad)token | credentials?
    | (?:api|access|app|auth|client|license|private|secret|signing|subscription)key
    | (?P<doubtful>key|(?<!o)auth|pass|sig|signature|appid)
    )(?:v?\d{1,4}|value|version|prod|production|staging|dev|test|old|new)?$""",
    re.VERBOSE,
)
_SCHEME = re.compile(r"\s*+(?:(bearer|basic|token|api-?key|ssws|bot|oauth)(?:\s++|$))?", re.IGNORECASE)
# A mark, a placeholder, a reference to where the secret is kept, or a word that only describes it.
_STAND_IN = re.compile(
    rf"""{MARK.pattern} | \{{(?:[A-Za-z_][^{{}}]{{0,80}}+|\d?)\}} | %s$ | ^(?: \{{ | <.*>$ | \W*$
    | https?:// | projects/ | \$[A-Za-z_]++\d?(?:[._][\w.]++)?$
    | (?i:none|null|true|false|string|password|secret|api_key)$ )""",
    re.VERBOSE,
)
_IDENTIFIER = re.compile(r"[a-z]{1,19}\d{0,2}(?:[_.][a-z]{1,19}\d{0,2})*|[a-z]++[-#][\d-]++", re.IGNORECASE)
_SENTENCE = re.compile(r"[.?!:]$|password|secret|[^\x00-\x7f]", re.IGNORECASE)


def secrets_in_text(text: str, reach: int = A_FEW_LINES) -> Iterator[Span]:
    """The spans may overlap."""
    yield from (found.span() for found in _KNOWN_SHAPE.finditer(text))
    for found in _IN_PLACE.finditer(text):
        yield from _in_group("secret", found, found.lastindex or 0)
    if not _TELLING.search(text):
        return
    last_end = None
    for found in (each for each in _LONG_WORD.finditer(text) if _looks_like_a_key(each[1] or "")):
        start, end = found.span()
        is_in_a_list_of_keys = last_end and start - last_end < A_FEW_WORDS
        if is_in_a_list_of_keys or _TELLING.search(
            f"{text[max(start - reach, 0) : start]} {text[end : end + reach]}"
        ):
            yield start, (last_end := end)
    for name in _NAME.finditer(text):
        yield from _given_to(name) if _TELLING.search(name["name"]) else ()
    # In an OpenAPI schema, a default comes some lines after the name of its parameter.
    owner = ""
    for found in _SCHEMA_PART.finditer(text):
        owner = found["name"] or found["property"] or owner
        yield from _in_group(owner, found, "value") if found["value"] else ()


def _looks_like_a_key(word: str) -> bool:
    """Unlike words that are joined, it has a long part in which letters and digits, or the cases, take turns."""
    parts = re.findall(r"[A-Za-z0-9]{8,}", word)
    return any(re.search(r"\d[A-Za-z]++\d", part) or is_random(part) for part in parts)


def is_random(text: str) -> bool:
    return len(text) >= 20 and len(re.findall(r"[0-9]+|[a-z]+|[A-Z][a-z]+|[A-Z]+", text)) >= 10


def _given_to(found: re.Match[str]) -> Iterator[Span]:
    text, name = found.string, found["name"]
    if value := _VALUE.match(text, found.end()):
        is_in_a_query = text.endswith(("?", "&", "&amp;"), 0, found.start())
        if value["quoted"] or value["scheme"] or is_in_a_query or not _is_prose_or_code(value):
            is_certain = value["scheme"] or (is_in_a_query and name == "key" and not _is_slug(value[0]))
            yield from _in_group("secret" if is_certain else name, value, str(value.lastgroup))
    later = _LATER_VALUE.match(text, (value or found).end())
    # A plain word there is seldom a secret, unless it stands in for a constant or an environment variable.
    if later and (name.isupper() or "env" in later[0] or not re.fullmatch("[A-Za-z_]+", later[1])):
        yield from _in_group(name, later, 1)


def _is_slug(value: str) -> bool:
    """Google's own APIs take a key as `?key=`, and a help site takes the name of a page."""
    return len(value) < 8 or bool(re.fullmatch(r"[a-z_-]+", value) and not _TELLING.search(value))


def _is_prose_or_code(bare: re.Match[str]) -> bool:
    """As in `password: never`, `auth: oauth2.Flow` and `login(token=oauth2_token)`."""
    if not re.search(r"\d", value := bare[0]):
        return len(value) < 20 or "." in value or "_" in value
    is_code = "." in value or (
        bare.string[bare.start() - 1] == "=" and bare.string.startswith((",", ")"), bare.end())
    )
    return len(value) < 6 or (is_code and bool(_IDENTIFIER.fullmatch(value)))


def _in_group(name: str, found: re.Match[str], group: str | int) -> Iterator[Span]:
    offset = found.start(group)
    return ((offset + start, offset + end) for start, end in secrets_in_value(name, found[group]))


def secrets_in_value(name: str, value: str) -> Iterator[Span]:
    """Finds the value that is given to a name, if it is a secret. `Bearer` and the like stay."""
    if _TELLING.search(name := name[-80:]) and (scheme := _SCHEME.match(value)):
        secret = value[scheme.end() :].rstrip()
        if _is_secret("token" if scheme[1] else name, secret) and not _STAND_IN.search(secret):
            yield scheme.end(), scheme.end() + len(secret)


def _is_secret(name: str, value: str) -> bool:
    """The less a name tells, the more its value must look like a key."""
    named = _SECRET_NAME.search(re.sub(r"[\W_]", "", name).lower())
    kind = named.lastgroup if named else "hint"
    if " " in value:
        return not _SENTENCE.search(value) if kind == "password" else kind == "header" and "=" in value
    if kind == "hint":
        return bool(_LONG_WORD.fullmatch(value)) and _looks_like_a_key(value)
    if kind == "doubtful":  # Most names that end in `key` are of a sort order, a dictionary or a ticket.
        return is_random(value) or (
            len(value) >= 8 and bool(re.search(r"\d", value)) and not _IDENTIFIER.fullmatch(value)
        )
    return not (kind == "header" and value.isalpha() and len(value) < 20)
