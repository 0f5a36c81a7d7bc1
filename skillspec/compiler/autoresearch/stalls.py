"""Recognise the rules about stalls: the stale count, what it triggers, directions, and who judges."""

from collections.abc import Iterator
from functools import partial
from typing import Final

from skillspec.compiler.autoresearch.recogniser import Force, Reading, Recogniser, alone_if
from skillspec.compiler.autoresearch.vocabulary import COUNTER, HUMAN, ITERATION, NO_PROGRESS, NUDGE, PROGRESS, WORKER
from skillspec.compiler.sentences.clause import AND, Clause, affirms
from skillspec.compiler.sentences.doubts import CONDITION
from skillspec.compiler.sentences.patterns import compiled, either, ends, has, near, starts, then, words
from skillspec.compiler.sentences.quantities import Bound, Quantity

STALL: Final = words("stall(?:s|ed)?|stale|stagnant|stagnates?", "停滞")
METRIC: Final = words("metrics?|scores?", "指标")
LOSS: Final = words("loss|error rate|perplexity", "损失|错误率")
LOSS_RISES: Final = near(LOSS, words("rises?|increases?|higher|goes up", "上升|升高|变大"), 4)
WORSE: Final = either(
    near(METRIC, words("drops?|dropped|worse(?:ns)?|regress(?:es|ion)|falls?|declines?", "回退|下降|变差"), 16),
    near(METRIC, words("decreases?(?! (?:the )?stal)|lower", "降低"), 8),
    LOSS_RISES,
)
BETTER: Final = words("is better", "越好")
INCREMENT: Final = words(
    "increment(?:s|ed)?|increases?|raises?|bumps?|adds? 1|(?:goes|go) up|rises", r"\+=? ?1|\+\+|加 ?[1一]|递增|增加"
)
ON_PROGRESS: Final = {
    "reset": words("resets?|back to 0|to 0|clears?", "清零|归零|重置|= ?0"),
    "decrement": words("decrements?|decreases?|subtracts? 1|lowers?|goes down", "-= ?1|减 ?[1一]|递减"),
    "keep": words("unchanged|as it is|never (?:resets?|decreases?)", "不变"),
}
IN_A_ROW: Final = words("consecutive|successive|straight|in a row|running", "连续")
REFERS_BACK: Final = (
    r"(?:at|(?:when|once|if) (?:it|the count) (?:reaches|hits|exceeds|(?:climbs|gets) to|is(?: >=?)?)) ?\d"
)
NEVER_RESET: Final = rf"^(?:never reset (?:the )?{COUNTER}|(?:the )?{COUNTER} (?:is never reset|never resets))\.?$"
PIVOT: Final = either(
    words("pivot(?:s|ed|ing)?", "转向"),
    near(words("chang(?:e|es|ing)|alter|switch|replace", "改|换|调整"), words("structur(?:e|al|ally)", "结构"), 20),
)
# A pivot that has happened, and is no order.
PAST_PIVOT: Final = words(r"(?:(?:after|despite|since) (?:a|the|any)|\d+ failed) (?:structural )?pivots?")
# The count is given a value, or the number is a deadline.
NO_TRIGGER: Final = words("(?:re)?sets?|before") + rf" (?:the )?{COUNTER}(?: to)?"
# A value that is set in order to bring an action about is that action's threshold.
TO_TRIGGER: Final = r" (?:in order )?to (?:force|trigger|require|cause|pivot|flag|notify|alert|escalate)\b"
FLAG: Final = either(
    near(
        words(
            "flag(?:s|ged)?|notify|notifies|tell|ask|involve|bring in|page|ping|call|report|hand|attention|review"
            "|escalation|must be (?:told|notified)",
            "通知|标记|介入|交给|提醒|关注",
        ),
        HUMAN,
        30,
    ),
    words("escalate[sd]?|alert(?:s|ed)?", "升级|上报|告警"),
)
NEW_DIRECTION: Final = then(words("fresh|new|different", "新"), words("directions?", "方向"), gap=2)
ACTION: Final = either(PIVOT, FLAG, NEW_DIRECTION)

DIRECTION: Final = words("directions?", "方向")
APPROACH: Final = either(DIRECTION, words("approach(?:es)?", "思路"))
DIFFER: Final = words("differs?|different|distinct|unlike", "不同|区别于|有别于")
HISTORY: Final = words("tried|history|previous(?:ly)?|prior|earlier|past|before|already", "历史|已尝?试|试过|之前|以往")
REPEAT: Final = words(
    "repeat(?:s|ed)?|repetition|re ?use[sd]?|retry|retried|revisit(?:ed)?|same(?= direction| approach)"
    "|tried (?:2 times|again)",
    "重复|重试|复用|相同",
)
UNTRIED_DIRECTION: Final = either(
    then(DIRECTION, words("(?:not|never|no)(?: [a-z]+){0,3} tried"), gap=20),
    DIRECTION + " (?:must be|are) unique",
    then(DIRECTION, "(?:不得|不能|不可|never be |not be )", REPEAT, gap=16),
)

JUDGE: Final = words(
    "judge[sd]?|evaluate[sd]?|assess(?:es|ed)?|grade[sd]?|score[sd]?|rate[sd]?|decide[sd]?|approve",
    "评判|评估|判定|评价|判断",
)
OWN_PROGRESS: Final = either(
    then(words("own", "自己|自身"), either(PROGRESS, ITERATION, words("work|results?", "工作|结果")), gap=10),
    words("progress|itself|themselves|self (?:approve|evaluate|assess|grade)", "自评"),
)
EXECUTION: Final = near(words("execution", "执行"), words("evaluation", "评估|评价"), 16)
SEPARATE: Final = words("separate[sd]?|apart", "分离|分开")


def _stale_count(clause: Clause) -> Iterator[Reading]:
    stalls = clause.has(either(NO_PROGRESS, WORSE, words("stalls?|stalled") + "(?! count)"))
    if clause.affirms(INCREMENT) and clause.has(COUNTER) and (stalls or has(NO_PROGRESS, clause.lead_in)):
        # With "no findings and X", some iterations without findings are not stalls, and we can't tell which.
        narrowed = clause.has(NO_PROGRESS + r" and (?!(?:then )?(?:increment|add|the stale|stale))")
        yield Reading("stale-count", Force.ALONE, doubt=CONDITION if narrowed else None)
    choice = _on_progress(clause)
    if choice and clause.concerns(COUNTER):
        yield Reading("stale-count", Force.DETAIL, {"on_progress": choice})


def _on_progress(clause: Clause) -> str | None:
    if clause.has(NEVER_RESET):
        return "keep"
    # "No findings or a lower metric" describes a stall, and says nothing of progress or of lowering the count.
    text = compiled(either(NO_PROGRESS, WORSE, rf"\w+ {BETTER}")).sub("", clause.text)
    if not affirms(either(PROGRESS, words("otherwise|any other", "否则")), text):
        return None
    choices = [name for name, pattern in ON_PROGRESS.items() if affirms(pattern, text) and clause.affirms(pattern)]
    if not choices and has(PROGRESS + " (?:does|do|will) not reset", text) and not clause.has(PIVOT):
        return "keep"
    return choices[0] if len(choices) == 1 else None


def _metric_direction(clause: Clause) -> Iterator[Reading]:
    higher = clause.has(then(words("higher|larger", "越高|越大"), BETTER, gap=12))
    lower = clause.has(then(words("lower|smaller", "越低|越小"), BETTER, gap=12))
    lower = lower or clause.has(LOSS_RISES, either(COUNTER, STALL))
    if higher != lower and has(either(METRIC, LOSS, COUNTER), clause.sentence):
        yield Reading("stale-count", Force.DETAIL, {"higher_is_better": higher})


def _counts_stalls(quantity: Quantity) -> bool:
    if quantity.minutes is not None or quantity.counts(f"(?:次 ?|{IN_A_ROW} )?{NUDGE}"):
        return False
    repeated = f"(?:{IN_A_ROW} )?"
    stalled = either(STALL, NO_PROGRESS)
    # The forms are "2 stalls", "2 iterations without findings", "no progress 2 times" and "stale count of 2".
    stalls = repeated + either(words("stalls?"), f"{stalled} {repeated}{ITERATION}", "[次轮]停滞")
    stalled_iterations = f"{repeated}(?:次|个)?" + then(either(ITERATION, words("rounds")), stalled, gap=30)
    times = either(words("times", "次"), repeated + ITERATION)
    stalled_times = quantity.counts(times) and ends(then(stalled, "", gap=24), quantity.before)
    return quantity.counts(either(stalls, stalled_iterations)) or stalled_times or quantity.measures(COUNTER)


def _continues(quantity: Quantity, clause: Clause) -> bool:
    """A bare second threshold, as in "at 2 stalls, pivot; at 4, tell a person"."""
    bare = starts(r"\+?(?: or more)? ?(?:$|[→,:.|)]|[时则就次轮]|or more)|[ ]" + either(PIVOT, FLAG), quantity.after)
    introduced = ends(
        words("at|after|reaches|hits|exceeds|(?:climbs|gets) to|it is", "[>=]|[到达过于为]|连续"), quantity.before
    )
    of_stalls = has(either(COUNTER, STALL, NO_PROGRESS), clause.sentence) or starts(REFERS_BACK, clause.text)
    return bare and introduced and of_stalls and not clause.has(NUDGE)


def _is_a_rung(quantity: Quantity, clause: Clause) -> bool:
    """A row or an item that opens with a number, under a header or a lead-in that says what is counted."""
    header = clause.columns.partition(" | ")[0] or clause.lead_in
    opens = quantity.subject_end == 0 and starts(r"(?:\+| ?[-–~] ?\d+| or more| ?次)? ?[|:→]", quantity.after)
    return opens and has(either(COUNTER, words("stalls|stalled iterations")), header)


def _orders(text: str) -> str:
    return compiled(PAST_PIVOT).sub("", text)


def _speaks_of_stalls(clause: Clause) -> bool:
    """Each form of a threshold needs this. Most numbers are about something else, and reading them is slow."""
    subject = either(COUNTER, STALL, NO_PROGRESS, words("stalls?|stalled iterations", "停滞"))
    texts = {clause.text, clause.sentence, clause.lead_in, clause.columns}
    return starts(REFERS_BACK, clause.text) or any(has(subject, text) for text in texts)


def _thresholds(clause: Clause) -> Iterator[Reading]:
    if not _speaks_of_stalls(clause):
        return
    rungs = [each for each in clause.quantities[:1] if _is_a_rung(each, clause)]
    counts = [each for each in clause.quantities if each in rungs or _counts_stalls(each) or _continues(each, clause)]
    for quantity in counts:
        if quantity.threshold is None or not _is_a_trigger(quantity):
            continue
        action = _action_at(quantity, counts, clause)
        force = alone_if(bool(rungs) or has(either(COUNTER, STALL, ITERATION), clause.sentence))
        # The range of a rung is exact, and no hedge.
        hedgeable = None if quantity in rungs else quantity
        reading = partial(Reading, stated={"stale_count": quantity.threshold}, quantity=hedgeable)
        if affirms(PIVOT, action):
            yield reading("forced-pivot", force, weight=quantity.measures(COUNTER))
        elif affirms(NEW_DIRECTION, action):
            yield reading("forced-pivot", Force.RELATED)
        if affirms(FLAG, action):
            yield reading("human-flag", force, weight=has(HUMAN, action))


def _is_a_trigger(count: Quantity) -> bool:
    is_relative = starts(r"[a-z ]{0,24}? later", count.after) or ends("another|a further|再", count.before)
    is_only_set = ends(NO_TRIGGER, count.subject) and not starts(TO_TRIGGER, count.after)
    return not (is_relative or is_only_set)


def _action_at(count: Quantity, counts: list[Quantity], clause: Clause) -> str:
    """The words that say what is due at one of the clause's counts of stalls."""
    if not clause.has(ACTION) and len(count.after) < 12:
        return clause.lead_in
    # The order is either "at 2 pivot, at 4 flag" or "pivot at 2, flag at 4", unless an "and" joins one of each.
    action_follows = has(ACTION, _orders(counts[-1].after))
    action_precedes = has(ACTION, counts[0].before)
    if len(counts) > 1 and action_follows == action_precedes and clause.has(AND):
        return _orders(clause.part(count).text)
    if not action_follows:
        start = max((each.start for each in counts if each.start < count.start), default=0)
        return _orders(clause.text[start : count.start])
    # What follows a comparison that we can't read may be due at that number.
    compared = [each for each in clause.quantities if each.bound is not Bound.BARE or ends(words("and"), each.before)]
    edges = counts + [each for each in compared if each.minutes is None]
    end = min((each.start for each in edges if each.start > count.start), default=None)
    return _orders(clause.text[count.start : end])


def _direction_diversity(clause: Clause) -> Iterator[Reading]:
    differs = clause.affirms(then(DIFFER, HISTORY)) and not clause.has(COUNTER)
    differs_in_chinese = clause.affirms(then("(?:与|和|跟)", HISTORY, "不同", gap=10))
    if differs or differs_in_chinese or clause.has(UNTRIED_DIRECTION) or clause.forbids(near(REPEAT, APPROACH, 30)):
        yield Reading("direction-diversity", alone_if(clause.has(DIRECTION, either(HISTORY, ITERATION, REPEAT))))


def _independent_evaluation(clause: Clause) -> Iterator[Reading]:
    by_the_worker = clause.has(WORKER, OWN_PROGRESS) and clause.forbids(JUDGE)
    by_another = r"(?:not|never|而不是|而非)(?: by)?(?: the)? ?" + WORKER
    not_the_worker = clause.has(JUDGE, either(PROGRESS, STALL), by_another)
    if by_the_worker or not_the_worker:
        yield Reading("independent-evaluation", alone_if(clause.has(either(PROGRESS, STALL, ITERATION))), weight=1)
    elif clause.has(EXECUTION) and clause.affirms(SEPARATE):
        yield Reading("independent-evaluation", Force.ALONE)


_STALLED: Final = either(COUNTER, STALL, NO_PROGRESS, WORSE)
RECOGNISERS: Final = [
    Recogniser(_stale_count, either(COUNTER, *ON_PROGRESS.values()), trigger=either(_STALLED, PROGRESS)),
    Recogniser(_metric_direction, either(BETTER, LOSS), trigger=_STALLED),
    Recogniser(_thresholds, r"\d", trigger=either(_STALLED, REFERS_BACK)),
    Recogniser(_direction_diversity, APPROACH),
    Recogniser(_independent_evaluation, either(WORKER, EXECUTION)),
]
