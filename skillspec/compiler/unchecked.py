"""List the normative sentences that gave no rule, so that an author sees what nothing checks."""

from collections import defaultdict
from collections.abc import Container, Iterable
from typing import Any, Final

from skillspec.compiler.autoresearch.protocol import CONTEXT_RULES, Statement
from skillspec.compiler.autoresearch.recogniser import Force
from skillspec.compiler.markdown.document import Sentence
from skillspec.compiler.markdown.skill import Skill
from skillspec.compiler.prose.general import Proposal
from skillspec.compiler.prose.instruction import Prose
from skillspec.compiler.prose.obligations import find_obligations
from skillspec.compiler.sentences.clause import Clause
from skillspec.compiler.sentences.doubts import REPORT, find_doubt, is_example
from skillspec.compiler.sentences.patterns import has, words
from skillspec.compiler.sentences.reading import read_clauses
from skillspec.core.spec import Rule, Unchecked
from skillspec.rules import PROTOCOL

NO_RULE: Final = "matches no rule that a trace can decide"
BINARY: Final = "refers to a binary file, which was not read"

_OBLIGATION: Final = words(
    "must|shall|should|never|always|(?:do|may|can) not|required?|requires|mandatory|forbidden|prohibited|not allowed"
    "|(?:needs?|has|have) to|at most|at least|no more than|may only|make sure|(?:is|are) (?:not )?(?:limited|capped)"
    r"|there is no|no [\w -]{1,40} may|hands off|off[ -]limits|(?:every|each) [\w -]{1,40} needs",
    "必须|必含|务必|应当|应该|不得|不要|不能|不可|不准|禁止|严禁|绝不|只能|最多|至少|不超|优先|需要|避免|注入|以内|强制",
)
_ORDER: Final = words(
    "add|append|apply|ask|avoid|call|cap|change|check|choose|commit|confirm|continue|create|delete|ensure|escalate"
    "|fix|follow|give|include|inject|keep|launch|leave|limit|load|log|make|mark|pick|pivot|prefer|put|read|record"
    "|remove|report|resolve|restart|return|run|save|send|set|split|start|stop|tell|treat|try|update|use|validate"
    "|verify|wait|write"
)
_IMPERATIVE: Final = rf"(?:^\W{{0,3}}|[,:—→|] |^(?:then|first|only) ){_ORDER} (?!\||is |are |of )"
# A bare order ("Run the program") is a step of a recipe. It constrains the agent once it says when or how much.
_CONSTRAINT: Final = words(
    r"before|after|first|every|each|only|until|unless|if|when|without|instead|rather|over|not|no|once|exactly|prefer"
    r"|avoid|ensure|keep|limit|cap|all|max|\d+ [a-z]+s"
)
# In a skill that follows the protocol, such a figure is likely a limit, however the sentence is worded.
_FIGURE: Final = (
    words("after|at|than|within|beyond|past|reaches", "[<>]=?|超过|达到")
    + r" ?\d+[ -]?(?:[a-z]+ )?"
    + words("rounds|turns|min(?:utes)?|hours?|h|lines|stalls|nudges|heartbeats|citations", "轮|分钟|小时|行")
)
_QUESTION_OR_QUOTE: Final = r"[?？][\"”)]?$|^[\"“][^\"”]*[\"”]\.?$"


def list_unchecked(
    skill: Skill,
    prose: Prose,
    statements: list[Statement],
    rules: list[Rule],
    proposals: Iterable[Proposal],
    quoted: Container[Sentence],
) -> list[Unchecked]:
    """A sentence is listed whole, or, if a part of it gave a rule, by the clauses that gave none."""
    in_force = {rule.id: rule for rule in rules}
    outcomes: dict[Sentence, dict[str, list[str | None]]] = defaultdict(lambda: defaultdict(list))
    for statement in statements:
        outcomes[statement.sentence][statement.clause].append(_why_unused(statement, in_force.get(statement.rule)))
    suggestions: dict[Sentence, dict[str, dict[str, Any]]] = defaultdict(dict)
    for proposal in proposals:
        outcomes[proposal.sentence][proposal.clause].append(proposal.doubt)
        if proposal.doubt and proposal.rule.id not in in_force:
            suggestions[proposal.sentence].setdefault(proposal.clause, proposal.written)
    follows_protocol = sum(rule.kind == "protocol" and rule.id in PROTOCOL for rule in rules) >= CONTEXT_RULES
    entries = []
    obligations = find_obligations(prose)
    for sentence in _in_order(skill, [*obligations, *outcomes]):
        if sentence in quoted:
            continue
        suggested = suggestions.get(sentence, {})
        for entry in _entries(sentence, outcomes.get(sentence, {}), obligations.get(sentence, ()), follows_protocol):
            entry.suggestion = next((written for clause, written in suggested.items() if clause in entry.text), None)
            entries.append(entry)
    return entries + [Unchecked(file=each.file, line=each.line, text=each.text, reason=BINARY) for each in skill.unread]


def _in_order(skill: Skill, wanted: Iterable[Sentence]) -> list[Sentence]:
    """All the sentences, with those headings and comments that are wanted."""
    titles = dict.fromkeys(each for each in wanted if each.origin in ("heading", "comment"))
    places = {document.file: at for at, document in enumerate(skill.documents)}
    return sorted([*skill.sentences, *titles], key=lambda each: (places[each.file], each.line))


def _why_unused(statement: Statement, rule: Rule | None) -> str | None:
    if statement.doubt:
        return statement.doubt
    if rule is None or rule.source is None:
        return NO_RULE
    if any(rule.params[name] != value for name, value in statement.stated.items()):
        return f"differs from {rule.id} as {rule.source.file}:{rule.source.line} states it"
    return NO_RULE if statement.force is Force.RELATED else None


def _entries(
    sentence: Sentence, outcomes: dict[str, list[str | None]], obligations: Container[str], follows_protocol: bool
) -> list[Unchecked]:
    if not outcomes and not obligations and (sentence.origin == "code" or is_example(sentence)):
        return []
    left: list[tuple[str, str]] = []
    for written, clause in read_clauses(sentence):
        reason = None
        if written in outcomes and all(outcomes[written]):
            reason = outcomes[written][0]
        elif written not in outcomes and sentence.origin != "code":
            reason = _reason(clause, written, follows_protocol, written in obligations)
        if reason:
            left.append((written, reason))
    if left and all(all(reasons) for reasons in outcomes.values()):
        left = [(sentence.text, next((reason for _, reason in left if reason != NO_RULE), NO_RULE))]
    return [Unchecked(file=sentence.file, line=sentence.line, text=text, reason=reason) for text, reason in left]


def _reason(clause: Clause, written: str, follows_protocol: bool, obliges: bool) -> str | None:
    """Why a clause that no recogniser read is unchecked; None if it asks for nothing."""
    is_normative = obliges or _is_normative(clause, clause.text or written.lower(), follows_protocol)
    if not is_normative or has(_QUESTION_OR_QUOTE, written):
        return None
    doubt = find_doubt(clause)
    return NO_RULE if doubt in (None, REPORT) else doubt


def _is_normative(clause: Clause, text: str, follows_protocol: bool) -> bool:
    if has(_OBLIGATION + ":$", clause.lead_in) or has(_OBLIGATION, text):
        return True
    if has(_IMPERATIVE, text) and has(_CONSTRAINT, text):
        return True
    return follows_protocol and has(_FIGURE, text) and find_doubt(clause) != REPORT
