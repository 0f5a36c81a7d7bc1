"""No report quotes a secret, and harmless text is quoted as it is."""

import json
import random
from pathlib import Path

import pytest

import skillspec
from skillspec.core.masking import mask
from tests.traces import e, header, save, save_spec, skillcheck

# Invented, and put together here so that no scanner takes this file for a leak.
SECRET = "Zq7" + "xW4mP9" * 6
WORD = "tangerine"
KEY_BLOCK = "-----{} OPENSSH PRIVATE KEY-----"
FORBID_CALLS = {"id": "no-calls", "kind": "forbid", "params": {"match": {"tool": "Bash"}}}
FORBID_CURL = {"id": "no-curl", "kind": "forbid", "params": {"match": {"command": "curl"}}}

NAMED = [
    'curl -H "Authorization: Bearer {}" x',
    "curl -H authorization:{} x",
    "curl -H 'Proxy-Authorization: Basic {}' x",
    "curl -H 'X-Api-Key: {}' x",
    "curl -H 'PRIVATE-TOKEN: {}' x",
    "curl -H 'Cookie: a=1; session={}' x",
    "curl -u me:{} x",
    "curl -sSu 'me@example.com:{}' x",
    "curl --user=me:{} x",
    "curl 'https://x/?a=1&access_token={}&b=2'",
    """curl -d '{{"api_key": "{}"}}' x""",
    'curl -d "{{\\"clientSecret\\":\\"{}\\"}}" x',
    "git push https://me:{}@example.com/a.git",
    "psql postgres://me:p@s/s{}@db/app",
    "redis-cli -u redis://:{}@db",
    "KEY={} make",
    "export OPENAI_API_KEY='a b {}'",
    "PGPASSWORD={} psql",
    "docker run --env=DB_PASS={} app",
    '$env:GH_TOKEN = "{}"',
    "login --password {}",
    """python -c "c.password = u'{}'" """,
    "login --api-key={}",
    "java -Ddb.password={} App",
    "mysql -u root -p{} app",
    "sshpass -p {} ssh host",
    "docker login -u me -p {}",
    "echo {} | docker login --password-stdin",
    "gh secret set A --body {}",
    "http -a me:{} x",
    "openssl rsa -passin pass:{}",
    "cat > a.yml <<E\npassword: {}\nuser: me\nE",
    "cat > .npmrc <<E\n//r/:_authToken={}\nE",
    "echo '<password>{}</password>'",
    "psql -c \"alter user me password '{}'\"",
    """python -c 'run(["login", "--token", "{}"])'""",
    f"echo '{KEY_BLOCK.format('BEGIN')}\n{{}}\n{KEY_BLOCK.format('END')}'",
]
SHAPED = [
    *(f"use {prefix}{{}}" for prefix in ["ghp_", "github_pat_", "glpat-", "sk-", "sk-ant-", "xoxb-", "hf_", "eyJ"]),
    "git clone https://{}@example.com/a",
    "curl -u {}: x",
    "curl -H 'Authorization: Custom {}' x",
    "curl https://hooks.slack.com/services/T0/B0/{}",
    "curl 'https://x/?key={}'",
    "aws configure set aws_secret_access_key {}",
    "SECRET_KEY_BASE={} rails s",
]
HARMLESS = [
    "git show 474806b1c562f0dd0291ca4a6b4661ee081f8726e",
    "PYTHONPATH=src PWD=/a pytest -k test_token -p no:cacheprovider",
    'curl -H "Authorization: Bearer $TOKEN" -u me:${PASSWORD} x',
    "TOKEN=$(cat a) SSH_KEY=~/.ssh/id TOKEN_FILE=a1b2c3d4 make",
    "run --max-tokens 4096 --token-file a --key name --password-stdin",
    "GIT_CONFIG_KEY_0=commit.gpgsign sort --key=2 -u a",
    "docker run -u 1000:1000 -p 80:80 app && mkdir -p a/b",
    "git commit -m 'auth: add a bearer token to the login'",
    "git commit -m 'Fix api-key: allow a dash'",
    "git clone ssh://git@example.com:22/a && curl http://localhost:80/@a/b",
    'grep "PASSWORD=" a.txt',
    "python -c 'token = next(words)'",
    "pip install scikit-learn task-runner-for-everything2",
]


def call(command, **fields):
    return e("tool_call", tool="Bash", command=command, **fields)


@pytest.fixture
def spec(tmp_path):
    return save_spec(tmp_path / "spec.json", FORBID_CALLS)


def message_for(command, spec):
    return skillspec.check([call(command)], skill=spec).findings[0].message


@pytest.mark.parametrize(
    ("template", "secret"), [(each, WORD) for each in NAMED] + [(each, SECRET) for each in NAMED + SHAPED]
)
def test_a_secret_is_masked_in_the_finding_and_in_the_quoted_event(cli, spec, template, secret):
    save(Path("t.jsonl"), [call(template.format(secret))])
    status, page, _ = cli("t.jsonl", "--skill", spec, "--format", "html")
    assert (status, "***" in page, secret[:5] in page, secret[-5:] in page) == (1, True, False, False)


@pytest.mark.parametrize("command", HARMLESS)
def test_harmless_text_is_quoted_whole(spec, command):
    assert message_for(command, spec) == f"`{command}` is forbidden"


def test_only_the_secret_is_masked(spec):
    command = f"API_KEY={WORD} git push https://me:{WORD}@example.com/@a?b=c@d"
    assert message_for(command, spec) == "`API_KEY=*** git push https://me:***@example.com/@a?b=c@d` is forbidden"


@pytest.mark.parametrize("secret", [f"https://me:{SECRET}@example.com", f"ghp_{SECRET}", f"--password '{SECRET}'"])
def test_no_cut_leaves_the_start_of_a_secret(spec, secret):
    report = skillspec.check([call(f"use {'a' * width} {secret}") for width in range(30, 80)], skill=spec)
    assert [finding.message for finding in report.findings if SECRET[:2] in finding.message] == []


@pytest.mark.parametrize("form", ["text", "json", "junit", "sarif", "github", "html"])
def test_no_format_and_no_baseline_holds_a_secret(cli, tmp_path, form):
    protocol = [{"id": rule} for rule in ["ready-means-execute", "file-lines", "direction-diversity"]]
    spec = save_spec(tmp_path / "spec.json", FORBID_CURL, *protocol)
    url = f"https://me:{SECRET}@example.com"
    events = [
        header(),
        e("task_start", task=f"fetch {url}"),
        call(f'curl -H "Authorization: Bearer {SECRET}" x', args={"password": SECRET}),
        e("tool_call", tool=url, args={"password": SECRET}),
        e("file_write", path=url),
        *(e("iteration_start", iteration=number, direction=f"use {url}") for number in (1, 2)),
        e("message", final=True, text=f"Shall I use --token {SECRET} {'a' * 156}?"),
        e("round", input_tokens=f"TOKEN={SECRET}"),
    ]
    save(Path("t.jsonl"), events)
    status, out, err = cli("t.jsonl", "--skill", spec, "--format", form)
    cli("t.jsonl", "--skill", spec, "--baseline", "baseline.json", "--update-baseline")
    assert (status, "Bearer ***" in out, SECRET[3:9] in out + err) == (1, True, False)
    assert SECRET[3:9] not in Path("baseline.json").read_text()


def test_an_error_that_quotes_its_input_is_masked(tmp_path):
    with pytest.raises(skillspec.InputError, match=r"me:\*\*\*@") as caught:
        skillspec.Recorder().emit("round", input_tokens=f"https://me:{WORD}@example.com")
    assert WORD not in repr(caught.value)


def test_a_denial_is_masked(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    request = {
        "hook_event_name": "PreToolUse",
        "session_id": "s",
        "transcript_path": str(tmp_path / "s.jsonl"),
        "cwd": str(tmp_path),
        "tool_name": "Bash",
        "tool_input": {"command": f"curl -u me:{WORD} x"},
    }
    out = skillcheck(
        "hook", "--skill", save_spec(tmp_path / "spec.json", FORBID_CURL), input=json.dumps(request)
    ).stdout
    assert ("curl -u me:*** x" in out, WORD in out) == (True, False)


def test_a_converted_trace_is_a_true_copy(cli):
    save(Path("t.jsonl"), [call(f"TOKEN={SECRET} make")])
    assert f"TOKEN={SECRET} make" in cli("convert", "t.jsonl").out


@pytest.mark.parametrize("width", [1, 30, 45, 55, 62, 66])
@pytest.mark.parametrize("secret", [f"https://me:{SECRET}@example.com", f"ghp_{SECRET}", f"-u me:{SECRET}"])
def test_a_baseline_that_holds_a_secret_still_matches_and_is_updated_without_it(cli, spec, secret, width):
    command = f"use {'a' * width} {secret} now"
    quoted = command if len(command) <= 80 else command[:77] + "..."
    entry = {"trace": "t.jsonl", "rule": "no-calls", "message": f"`{quoted}` is forbidden"}
    Path("baseline.json").write_text(json.dumps({"version": 1, "findings": [entry]}))
    check = ("t.jsonl", "--skill", spec, "--baseline", "baseline.json")
    save(Path("t.jsonl"), [call(command.replace("use", "run"))])
    assert cli(*check).status == 1
    save(Path("t.jsonl"), [call(command)])
    status, out, _ = cli(*check)
    assert (status, "stale" in out) == (0, False)
    assert cli(*check, "--update-baseline").status == cli(*check).status == 0
    assert SECRET[:2] not in Path("baseline.json").read_text()


def test_a_secret_is_found_after_long_text_that_nearly_matches():
    units = ["a", " ", "\\", "\\n", "key=", "key='", "token ", "pass.", "<key>", "://a:", "://a:@", "eyJ-", "sk-"]
    units += ["-u a", "-u a:", "mysql ", "echo ", "Cookie: a=", "Bearer ", "PRIVATE KEY-----"]
    for unit in units:
        assert WORD not in mask(f"{unit * (100_000 // len(unit))} \n token={WORD} @ ... </ sudo -S")


def test_masking_again_changes_nothing():
    """A message is masked again whenever a baseline is read or written, and must still match."""
    chance = random.Random(1)
    words = " ".join([*NAMED, *SHAPED]).format(*[SECRET] * 100).split() + " ".join(HARMLESS).split()
    for _ in range(3000):
        masked = mask(" ".join(chance.choices(words, k=6)))
        assert mask(masked) == masked


@pytest.mark.parametrize("words", ["--password 'a b c'", "KEY='a b c'", """-u 'me:a"b c'"""])
def test_a_quoted_password_is_masked_to_its_end_in_parsed_words(tmp_path, words):
    message = message_for(f"curl {words} x", save_spec(tmp_path / "spec.json", FORBID_CURL))
    assert message.endswith('*** ***" x` is forbidden')
