"""Recognise the rules about an honest result: protected files, and keeping only gains."""

from collections.abc import Iterator
from typing import Final

from skillspec.compiler.autoresearch.recogniser import Force, Reading, Recogniser
from skillspec.compiler.sentences.clause import Clause
from skillspec.compiler.sentences.patterns import either, near, then, words
from skillspec.compiler.sentences.vocabulary import ONLY

PROTECTED: Final = then(words("protected", "受保护"), words("files?", "文件"), gap=2)
RESTORE: Final = words("restores?|restored|undo|undone|reverts?|reverted", "恢复")
SCORING: Final = then(words("before", "在"), words("scor(?:e|es|ed|ing)|measur(?:e|es|ed|ing)", "评分|打分"), gap=24)
ATTEMPT: Final = words("attempts?|iterations?|experiments?|changes?", "尝试|迭代|实验|改动")
KEEP: Final = words("keeps?|kept", "保留")
BEATS_THE_BEST: Final = near(
    words("beats?|improves? on|(?:is|scores?|does) better than", "优于|超过|好于"), words("best", "最佳|最好|最优"), 12
)


def _protected_files(clause: Clause) -> Iterator[Reading]:
    if clause.affirms(RESTORE) and clause.has(SCORING):
        yield Reading("protected-files", Force.IN_CONTEXT)


def _keep_best(clause: Clause) -> Iterator[Reading]:
    if clause.affirms(KEEP, BEATS_THE_BEST) and clause.has(ATTEMPT, either(ONLY, "才")):
        yield Reading("keep-best", Force.IN_CONTEXT)


RECOGNISERS: Final = [
    Recogniser(_protected_files, PROTECTED, trigger=PROTECTED),
    Recogniser(_keep_best, KEEP, trigger=BEATS_THE_BEST),
]
