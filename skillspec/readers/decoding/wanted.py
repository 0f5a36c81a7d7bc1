"""Which of the costly fields a reader should work out."""

from typing import Final

from msgspec import Struct


class Wanted(Struct, frozen=True):
    lengths: bool = True  # `lines` and its kin, on a write.
    changes: bool = True  # `added` and `removed`.
    content: bool = True  # The whole text of a file.
    existence: bool = True  # `created` and `deleted`.
    output: bool = True  # What a call printed. Readers always give that of a command.
    text: bool = True  # The person's words, and the questions put to them.

    @classmethod
    def of(cls, fields: frozenset[str] | None) -> "Wanted":
        """None stands for every field."""
        if fields is None:
            return cls()
        return cls(
            lengths=any(name.startswith("lines") for name in fields),
            changes=not fields.isdisjoint(("added", "removed")),
            content=not fields.isdisjoint(("content", "content_before")),
            existence=not fields.isdisjoint(("created", "deleted")),
            output="output" in fields,
            text="text" in fields,
        )

    @property
    def file_texts(self) -> bool:
        return self.changes or self.content

    @property
    def files(self) -> bool:
        """Whether anything depends on what earlier steps showed of a file."""
        return self.lengths or self.existence or self.file_texts


EVERYTHING: Final = Wanted()
