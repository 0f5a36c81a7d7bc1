"""What a `metric` or `validate` command may say besides its output: a JSON object in the file that it is given."""

from typing import Annotated, Final

from msgspec import Meta, Struct

REPORT_VARIABLE: Final = "SKILLRUN_REPORT_FILE"

_Tokens = Annotated[int, Meta(ge=0, le=1 << 60)]


class CommandReport(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """The amounts are totals so far. A command rewrites the file as it spends, so that a kill hides nothing."""

    input_tokens: _Tokens = 0
    output_tokens: _Tokens = 0
    cost_usd: Annotated[float, Meta(ge=0, le=1e9)] | None = None
    held_out: float | None = None  # A second score. An attempt that is worse on it than the best is reverted.
    unusable: str | None = None  # A fault in the set-up. The task stops until the user has mended it.
