from skillspec.rules import ALWAYS_ON, PROTOCOL


def test_lists_every_rule_in_force(cli):
    assert [line.split()[0] for line in cli("rules").out.splitlines()[2:]] == [*PROTOCOL, *ALWAYS_ON]


def test_explains_a_rule(cli):
    out = cli("rules", "round-cap").out
    assert "max_rounds = 15" in out
    assert "round: input_tokens?, output_tokens?" in out
    assert "autoresearch/SKILL.md:" in out


def test_an_unknown_rule(cli):
    assert cli("rules", "roundcap") == (
        2,
        "",
        "skillcheck: error: unknown rule `roundcap`; did you mean `round-cap`?\n",
    )
