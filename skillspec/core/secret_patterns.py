"""Where the secrets are in a command, a configuration file or a line of JSON.

A command may have lost its quotes, or have them escaped. Each pattern takes linear time: it starts only at the start
of a word or at a fixed text, and its repeats are possessive or bounded. A pattern is compiled only once its clue has
turned up, since a small check is mostly start-up time.
"""

import re
from collections.abc import Callable, Iterator
from typing import Final

from msgspec import Struct

Span = tuple[int, int]

# In JSON, `\n` ends a word.
_START: Final = r"(?:(?<![\w.-])|(?<=\\[nrt]))"
_QUOTE: Final = r"""\\{0,7}["']"""
_BARE: Final = r"""(?:[^\s"'`\\&;]|\\(?![\\nrt"'])|[&;](?![\w.-]{1,40}=|[\s&]|$))"""
_QUOTED: Final = r"""(?P<slashes>\\{0,7})(?P<quote>["'])(?P<quoted>(?:(?!(?P=slashes)(?P=quote))(?:\\.|[^\n`]))*+)"""
_VALUE: Final = rf"(?:[bru]?{_QUOTED}|(?P<bare>{_BARE}++))"
_SCHEME: Final = r"(?:(?i:bearer|basic|token|digest|negotiate|ntlm|api-?key|key|bot|oauth|ssws|splunk) ++)"

# Tokens that their issuers make easy to recognise.
_TOKENS: Final = {
    ("gh", "github_pat_"): r"gh[pousr]_[A-Za-z0-9]{8,}+|github_pat_\w{12,}+",
    ("gl",): r"gl(?:pat|dt|rt|ptt|cbt|oas|soat|agent)-[\w.-]{12,}+|gl(?:sa|c)_[\w+/=]{24,}+",
    ("sk-",): r"sk-(?:(?:ant|proj|svcacct|admin|or|live|test|lf)-[\w-]{8,}+|(?=[\w-]{0,40}[^\W_]{12})[\w-]++)",
    ("k_live_", "k_test_", "whsec_"): r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{8,}+",
    ("xox", "xapp-"): r"(?:xox[a-z]|xapp)-[A-Za-z0-9-]{10,}+",
    ("AKIA", "ASIA"): r"A[KS]IA[A-Z0-9]{12,}+",
    ("AIza", "ya29.", "GOCSPX-"): r"(?:AIza|ya29\.|GOCSPX-)[\w.-]{16,}+",
    ("eyJ",): r"eyJ[\w-]{12,}+[\w.-]*+",
    ("hf_", "npm_", "gsk_", "r8_", "xai-", "pplx-"): r"(?:hf_|npm_|gsk_|r8_|xai-|pplx-)[A-Za-z0-9]{20,}+",
    ("shp", "_v1_", "lin_api_", "sbp_"): r"(?:shp(?:at|ca|pa|ss)|do[opr]_v1|lin_api|sbp)_[A-Za-z0-9]{24,}+",
    ("ntn_", "dapi", "nfp_", "pul-"): r"(?:ntn_|dapi|nfp_|pul-)[A-Za-z0-9]{32,}+",
    ("pypi-Ag", "dckr_", "sntry", "ATATT"): r"(?:pypi-Ag|dckr_[po]at_|sntry[su]_|ATATT3)[\w+/=-]{16,}+",
    ("hvs.", "hvb.", "SG.", "dp."): r"(?:hv[sb]|SG|dp\.(?:pt|st|ct|sa))\.[\w.-]{24,}+",
    ("AGE-SECRET-", "tskey-", "nvapi-", "lsv2_"): r"(?:AGE-SECRET-KEY-|tskey-|nvapi-|lsv2_)[\w-]{20,}+",
}

# Programs whose short flag takes a password. To other programs the same flag means something else.
_PASSWORD_FLAGS: Final = {
    ("mysql", "mysqldump", "mysqladmin", "mariadb", "7z"): "-p",
    ("sshpass", "mongo", "mongosh", "mongodump", "mongorestore", "twine"): "-p ?",
    ("docker login", "podman login", "registry login", "az login", "oc login", "cf login"): "-p[ =]?",
    ("http", "https", "xh"): r"-a [^\s:]{1,200}+:",
    ("redis-cli",): "-a ",
    ("sqlcmd", "zip", "unzip"): "-P ",
    ("ldapsearch", "ldapmodify", "ldapadd", "add-generic-password"): "-w ",
    ("openssl",): "(?:-k |pass:)",
    ("secret set",): "(?:-b|--body)[ =]",
    ("ConvertTo-SecureString",): "(?:-String |(?<=SecureString ))",
}

_PASSWORD_ENDINGS: Final = ("password", "passwd", "passphrase", "apikey", "secretkey", "accesskey", "sshpass")
_SECRET_ENDINGS: Final = (*_PASSWORD_ENDINGS, "secret", "token")
# These end the name of a secret in `DB_PASS` or `X-Api-Key`, but mean other things in `pass=3` or `sort_key`.
_AMBIGUOUS: Final = frozenset({"key", "pass", "pwd", "pw", "pat", "auth", "credential", "credentials", "creds", "sig"})
_KINDS_OF_KEY: Final = frozenset({"api", "access", "secret", "private", "auth", "account", "master", "encryption"})
# `TOKEN_FILE` and `secret_name` say where a secret is, and are none themselves.
_ABOUT_A_SECRET: Final = frozenset(
    {"file", "path", "dir", "url", "uri", "endpoint", "name", "id", "type", "env", "var", "stdin", "count", "limit"}
)
_NO_VALUES: Final = frozenset({"true", "false", "null", "nil", "none", "yes", "no", "string", "str", "bearer", "basic"})
_NAME_CLUES: Final = ("pass", "secret", "token", "key", "pw", "pat", "auth", "cred", "sig", "identified by")


def _is_literal(value: str) -> bool:
    """A variable, a placeholder, a path or an empty value gives no secret away."""
    if value.lower() in _NO_VALUES or not value.strip("*.…\\ "):
        return False
    if value[0] == " ":
        return False  # In `grep "PASSWORD=" a.txt`, the quote closes a text.
    reference = r"\\?[\"']?\$(?:[({…]|[A-Za-z_]\w*+$|[A-Z_]++\b|env:|\d$)|%\w++%|(?:env|file|op):"
    placeholder = r"%s$|\{\{|[{\[<][\w -]*+[}\]>]?$|<[<(]"
    path = r"(?:~|\.\.?)/|/(?:[a-z]++|Users)/|[A-Z]:\\"
    return not re.match(f"{reference}|{placeholder}|{path}", value)


def _looks_random(value: str) -> bool:
    if not _is_literal(value) or re.search(r"[\s(]|\.[a-z]{1,4}$", value):
        return False
    runs = re.findall(r"[A-Za-z0-9]{6,}", value)
    mixes_digits = any(re.search(r"\d\D|\D\d", run) for run in runs)
    changes_case = len(re.findall(r"[a-z][A-Z]", value))
    return mixes_digits or changes_case >= max(4, len(value) / 5)


def _words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++", name)]


def _surely_names_a_secret(name: str) -> bool:
    words = _words_of(name)
    if "".join(words).endswith(_SECRET_ENDINGS):
        return True
    if _AMBIGUOUS.isdisjoint(words[-1:]) or "public" in words:
        return False
    if name.isupper():
        return name not in ("PWD", "PASS", "PAT")
    if words[-1] == "key":
        return not _KINDS_OF_KEY.isdisjoint(words[-2:])
    return name in ("Pwd", "--pass", "_auth") or words[-2:] == ["db", "pass"]


def _may_name_a_secret(name: str) -> bool:
    words = _words_of(name)
    if _ABOUT_A_SECRET.intersection(words[-1:]) or "public" in words:
        return False
    return any(word in _AMBIGUOUS or word.endswith((*_SECRET_ENDINGS, "signature")) for word in words)


def _is_named_secret(name: str, value: str) -> bool:
    if _surely_names_a_secret(name):
        return _is_literal(value)
    return _may_name_a_secret(name) and _looks_random(value)


def _is_value_secret(named: re.Match[str], quote: str | None, value: str) -> bool:
    name, sign = named["name"], named["sign"]
    if sign == "=" or (sign and quote):
        return _is_named_secret(name, value)
    if sign:
        return not re.compile(_SENTENCE).match(named.string, named.end()) and _is_setting_secret(name, value)
    if name.startswith("-"):
        return not value.startswith(("-", "|", ">")) and _is_named_secret(name, value)
    if name.upper() in ("PASSWORD", "IDENTIFIED BY") and quote == "'":
        return _is_literal(value)  # SQL.
    # Only its value tells `npm config set _authToken X` from prose.
    return _surely_names_a_secret(name) and _looks_random(value)


def _is_setting_secret(name: str, value: str) -> bool:
    """With a space or a colon, it may be code (`token = next(words)`) or prose (`fix token: allow a dash`)."""
    if re.match(r"[A-Za-z_.]++[(\[]|[a-z]++\.[A-Za-z_.]++,?$|[&*]", value):
        return False
    is_one_word = len(_words_of(name)) == 1 and not name.lower().endswith(_PASSWORD_ENDINGS)
    if is_one_word and value.rstrip(",.").isalpha() and not _looks_random(value):
        return False
    return _is_named_secret(name, value)


def _is_element_secret(match: re.Match[str], value: str) -> bool:
    return _is_named_secret(match["name"], value)


def _is_next_line_secret(match: re.Match[str], value: str) -> bool:
    return _is_setting_secret(match["name"], value)


def _is_login_secret(match: re.Match[str], value: str) -> bool:
    """To docker, `-u` gives a user and a group."""
    is_group = value == match["user"] or (value.isdigit() and match["user"].isdigit())
    return _is_literal(value) and not is_group and not value.startswith("//")


def _is_any_literal(match: re.Match[str], value: str) -> bool:
    return _is_literal(value)


def _is_random(match: re.Match[str], value: str) -> bool:
    return _looks_random(value)


def _is_bearer_token(match: re.Match[str], value: str) -> bool:
    is_prose = value.rstrip(",.:)").replace("-", "").isalpha() and len(value) < 20
    return _is_literal(value) and not is_prose


class _Pattern(Struct, frozen=True):
    clues: tuple[str, ...]  # In lower case. A text that has none of them can't match.
    regex: str  # The secret is its group `quoted` or `bare`.
    is_secret: Callable[[re.Match[str], str], bool] = _is_any_literal


_PATTERNS: Final = (
    _Pattern(("private key",), r"PRIVATE KEY(?: BLOCK)?-----\s*+(?P<bare>(?:[\w\s+/=\\:,]|-(?!--))++)"),
    _Pattern(("authorization",), rf"(?i:authorization)(?:{_QUOTE})? ?[:=] *+(?:{_QUOTE})?{_SCHEME}?+{_VALUE}"),
    _Pattern(
        ("authorization: ",), rf"(?i:authorization): [A-Za-z-]{{1,20}}+ (?![\w.]{{1,99}}+[:/]){_VALUE}", _is_random
    ),
    _Pattern(("bearer ",), rf"\b(?i:bearer) ++{_VALUE}", _is_bearer_token),
    _Pattern(
        ("cookie", "curl"),
        rf"(?:(?i:cookie)(?:{_QUOTE})?: *+|--cookie[ =]| -b )(?:{_QUOTE})?"
        r"""(?P<bare>[\w.-]{1,80}+=[^\s"'`;\\]*+(?:; ?[\w.-]{1,80}+=[^\s"'`;\\]*+)*+)""",
    ),
    # A password may hold an `@` or a `/` that should have been escaped. A port and a path are no password.
    _Pattern(
        ("@",),
        r"""://[^\s/:"`]{0,200}+:(?!\d{1,5}[/?])"""
        r"""(?P<bare>(?:(?!://)[^\s"`@])++(?:@(?![\w-]++\.[\w.:-]++/)[^\s"`@?]*+(?<!/)(?=@))*+)@(?!sha256:)""",
    ),
    # A baseline may hold a URL that was cut before its `@`.
    _Pattern(("...",), r"""://[^\s/:"'`]{0,200}+:(?!\d{1,5}\b)(?P<bare>[^\s/@"'`]{1,80}?)\.\.\."""),
    _Pattern(("@",), r"://(?P<bare>[\w-]{16,}+)(?::(?:x-oauth-basic)?)?@", _is_random),
    _Pattern(
        ("hooks.slack.com", "/api/webhooks/", "api.telegram.org"),
        r"(?:hooks\.slack\.com/[a-z]++/|/api/webhooks/\d++/|api\.telegram\.org/bot)(?P<bare>[\w/:-]++)",
    ),
    _Pattern(
        (":",),
        rf"(?<![\w-])(?:-[a-zA-Z]{{0,5}}[uU] ?|--(?:proxy-)?user[ =]|--auth[ =])(?:{_QUOTE})?"
        rf"(?P<user>[\w$][\w.@+/\\$…{{}}-]{{0,200}}+):{_VALUE}",
        _is_login_secret,
    ),
    _Pattern(("-u",), rf"(?<![\w-])(?:-u|--user) (?:{_QUOTE})?(?P<bare>[\w-]{{16,}}+):(?!\w)", _is_random),
    _Pattern(
        ("--password-stdin", "--with-token", "sudo -s", "chpasswd"),
        r"\b(?:echo|printf) (?:-n )?(?P<bare>[^|;&\n]{1,200}+)\|"
        r"[^|;&\n]{0,200}?(?:--password-stdin|--with-token|sudo -S|chpasswd)",
    ),
    _Pattern(("vault login ",), rf"vault login (?:-\S{{1,80}}+ ){{0,5}}{_VALUE}", _is_random),
    _Pattern(("sqlplus ",), r"sqlplus (?:-\w++ ){0,5}[\w$]++/(?P<bare>[^\s@]++)"),
    # Kubernetes, ECS and Jaeger list variables and headers as pairs.
    _Pattern(
        ("value",),
        rf"\b(?i:name|key)(?:{_QUOTE})?: ?(?:{_QUOTE})?(?P<name>[\w.-]{{1,80}}+)(?:{_QUOTE})?,?\s{{0,40}}+"
        rf"(?:{_QUOTE})?(?i:value)(?:{_QUOTE})?: ?{_VALUE}",
        _is_element_secret,
    ),
    # YAML may put a value on the line after its key. A word that ends in a colon is a nested key.
    _Pattern(
        (":\n", ":\r\n", ": |", ": >"),
        r"(?m:^)[ -]{0,40}+(?P<name>[\w.-]{1,80}+):(?: [|>][+-]?)?\r?\n {1,40}+(?P<bare>\S++)(?<!:)(?=\r?(?m:$))",
        _is_next_line_secret,
    ),
    _Pattern(("</",), r"<(?P<name>[\w.-]{1,80}+)>(?P<bare>[^<\n]++)</", _is_element_secret),
)

# A name, and what joins it to its value.
_ASSIGNMENT: Final = rf"(?:{_QUOTE}\]?)?(?P<sign> {{1,40}}+:?= *+|=| ?: *+)(?![=:]|//)"
_ARGUMENT: Final = rf"(?:[ \t]++(?:is )?|{_QUOTE}, ?)"
_NAMED: Final = rf"{_START}(?P<name>(?i:identified by)|[\w.-]{{1,100}}+)(?:{_ASSIGNMENT}|{_ARGUMENT})"
_SENTENCE: Final = r"[A-Z]?[a-z]{1,12}+ (?:[a-z]{1,20}+(?:[ ,]|$)|`)"
# Only the start of a value is judged, so that `a=b=c=...` is not read again to its end for each name.
_LONGEST_JUDGED: Final = 200


def find_secrets(text: str) -> Iterator[Span]:
    """The secrets' places come in no order. They may overlap."""
    lowered = text.lower()
    for clues, shape in _TOKENS.items():
        if _has_clue(text, clues):
            yield from _found(text, rf"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?P<bare>{shape})", _is_any_literal)
    for pattern in _PATTERNS:
        if _has_clue(lowered, pattern.clues):
            yield from _found(text, pattern.regex, pattern.is_secret)
    for programs, flag in _PASSWORD_FLAGS.items():
        if _has_clue(text, programs):
            others = r"(?:[^\s|;&]{1,200}+ ++){0,20}?"
            yield from _found(text, rf"{_START}(?:{'|'.join(programs)}) {others}{flag}(?!-){_VALUE}", _is_any_literal)
    if _has_clue(lowered, _NAME_CLUES):
        yield from _named_values(text)


def _found(text: str, regex: str, is_secret: Callable[[re.Match[str], str], bool]) -> Iterator[Span]:
    for match in re.finditer(regex, text):
        start, end = _value_span(match)
        if is_secret(match, text[start:end]):
            yield start, end


def _named_values(text: str) -> Iterator[Span]:
    """A harmless value is searched too, as it may hold a name of its own: `--env=TOKEN=x`."""
    value_pattern = re.compile(_VALUE)
    done = 0
    for named in re.finditer(_NAMED, text):
        if named.end() < done or not _has_clue(named["name"].lower(), _NAME_CLUES):
            continue
        glimpse = value_pattern.match(text, named.end(), named.end() + _LONGEST_JUDGED)
        if glimpse is None:
            continue
        value = text[slice(*_value_span(glimpse))]
        if _is_value_secret(named, glimpse["quote"], value):
            start, done = _value_span(value_pattern.match(text, named.end()) or glimpse)
            yield start, done


def _has_clue(text: str, clues: tuple[str, ...]) -> bool:
    return any(map(text.__contains__, clues))


def _value_span(match: re.Match[str]) -> Span:
    """The dots of a cut, and the punctuation around a bare value, belong to the message."""
    if match["bare"] is None:
        return match.start("quoted"), match.start("quoted") + len(match["quoted"].removesuffix("..."))
    return match.start("bare"), match.start("bare") + len(match["bare"].rstrip(".,)}] \n"))
