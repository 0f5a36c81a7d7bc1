"""An agent that reads a SKILL.md loads its skill."""

import re
from typing import Final

from skillspec.core.events import SkillLoaded

_SKILL_FILE: Final = r"([^/\\]+)[/\\]SKILL\.md$"


def skill_read_at(path: str) -> list[SkillLoaded]:
    if not path.endswith("SKILL.md"):
        return []
    return [SkillLoaded(name=name) for name in re.findall(_SKILL_FILE, path)]
