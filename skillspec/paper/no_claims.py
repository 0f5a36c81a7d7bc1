"""The kinds of number that state no result: layout, places in the paper, dates, and the names and sizes of things."""

import re
from typing import Final

_GAP: Final = r"(?:[~ \t]|\\[, ]|\n(?![ \t]*\n))"  # White space within one paragraph.
_AND: Final = rf"(?:,?{_GAP}+(?:and|or|to|vs\.?){_GAP}+|,{_GAP}*|/|-+)"

_LENGTH: Final = (
    r"(?<![\d.])[\d.]+(?: ?(?:\\[a-z]*(?:width|height|skip|sep|size|indent|length|margin)|(?:pt|em|ex|cm|mm|bp)\b)"
    r"|(?:in|pc|sp|mu|fil+)\b)"
)
_RULES_AND_SPACE: Final = (
    r"\\(?:\\\*?|addlinespace|(?:top|mid|bottom)rule|(?:no)?(?:line|page)break)\[[^\]\n]*\]"
    r"|\\cmidrule(?:\[[^\]\n]*\])?(?:\([^()\n]*\))?\{[^{}]*\}"
    r"|\\(?:looseness|[a-z]*penalty|tolerance|[hv]badness) ?=? ?-?\d+"
)
_COLOUR_MIX: Final = r"(?<=[A-Za-z\d])(?:![\d.]+(?:![A-Za-z]\w*)?)+"
_EXPONENT: Final = r"\^\{?-?\d+"

_PART: Final = (
    r"section|subsection|sec|table|tab|figure|fig|equation|eqn?|chapter|ch|appendix|app|theorem|thm|lemma|corollary"
    r"|proposition|prop|definition|def|assumption|remark|algorithm|alg|listing|footnote|page|p|line|step"
)
_PART_NUMBER: Final = r"\(?\d+(?:\.\d+)*\)?(?![\d.]*\\%)"
_PLACE: Final = (
    rf"\b(?i:(?:{_PART})s|pp|appendices)\.?{_GAP}+{_PART_NUMBER}(?:{_AND}{_PART_NUMBER})*"
    rf"|(?:\b(?!p )(?i:{_PART}|version|rfc|iso)\.?{_GAP}+|(?:§|\\S(?![A-Za-z])(?:\{{\}})?){_GAP}*)"
    rf"{_PART_NUMBER}(?:-+[\d.]+)?"
)

_MONTH: Final = (
    r"(?:Jan|Feb)(?:r?uary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|(?:Sept?|Oct|Nov|Dec)[emobr]*"
)
_DATE: Final = (
    rf"\d{{4}}(?:-\d\d-\d\d|--\d\d\b)|\b(?:19|20)\d\d/\d\d\b|(?<=[A-Za-z])[ ~]?['’]\d\d\b"
    rf"|\b(?:{_MONTH})\.?{_GAP}\d\d?\b(?![.,]?\d|\\%)|(?<![\d.])\d\d?{_GAP}(?:{_MONTH})\b"
)
_ARXIV_ID: Final = r"\d{4}\.\d{4,5}\b"

# These are GPT-4, Qwen2.5-72B, ViT-B/16, pass@10 and 16-bit.
_NAME: Final = (
    r"(?<![\w\\.])[A-Za-z](?:[\w.]{0,40}-\d[\w.]*)+(?:/\d+\b)?|(?<=-[A-Z])/\d+\b|(?<=[A-Za-z}])@\d+"
    r"|(?<![\d.])\d+-(?:bit|shot|way|fold|gram)s?\b"
)
# A number after any other capitalised word may be a score, as in "BLEU 28.4".
_MODEL: Final = (
    r"(?i:llama|gemma|gemini|claude|sonnet|opus|haiku|qwen|phi|mistral|mixtral|grok|palm|olmo|falcon|pythia|gpt"
    r"|deepseek|smollm|stable diffusion)"
)
_TOOL: Final = (
    r"(?i:python|pytorch|tensorflow|jax|numpy|scipy|cuda|cudnn|ubuntu|debian|gcc|java|matlab|apache"
    r"|cc[ -]by(?:-[a-z]{2})*)"
)
_VERSION: Final = (
    rf"\b(?:{_MODEL}\}}?{_GAP}\d(?:\.\d)?|{_TOOL}\}}?{_GAP}\d\d?(?:\.\d\d?)?|(?i:[rg]tx|xeon|epyc){_GAP}\d+)"
    rf"(?![.,]?\d|{_GAP}?(?:\\%|\$?\\(?:times|pm)|x\b))"
)
_SIZE: Final = r"(?:\d+(?:x|\$?\\times\$? ?))?\d+(?:\.\d+)?"
_COUNTED: Final = (
    r"tokens?|words?|samples?|examples?|images?|documents?|pairs?|steps?|FLOPs?|users?|rows?|dollars?|of\b"
)
_MODEL_SIZE: Final = (
    rf"(?<![\w.])(?<!\\\$){_SIZE}[Bb]\b(?!{_GAP}(?:\w+ )?(?:{_COUNTED}))"
    rf"|(?:\b{_MODEL}[-\d. ]{{0,6}}|\b[A-Z]{{2,}}\d?){_GAP}\(?{_SIZE}M\b(?!{_GAP}(?:{_COUNTED}))"
    rf"|(?<![\w.])(?:{_SIZE}[KMB]{_AND}){{0,8}}{_SIZE}(?:[KMBT]|(?:{_GAP}|-)[mb]illion)(?:{_GAP}|-)"
    r"(?:param(?:eter)?s?|models?|variants?|checkpoints?|LL?Ms?|scale)\b"
)

NO_CLAIMS: Final = tuple(
    re.compile(kind)
    for kind in (
        _LENGTH,
        _RULES_AND_SPACE,
        _COLOUR_MIX,
        _EXPONENT,
        _PLACE,
        _DATE,
        _ARXIV_ID,
        _NAME,
        _VERSION,
        _MODEL_SIZE,
    )
)
