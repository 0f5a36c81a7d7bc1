"""Have mutmut rewrite a module, and name each mutant by what it changes."""

import ast
import hashlib
import json
import re
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path

from mutmut.mutation.file_mutation import mutate_file_contents

_CONTEXT = 24


def mutate(path, cache):
    """Rewrite the file in place. Returns each mutant's change and the lines that it affects, by its name."""
    source = path.read_text(encoding="utf-8")
    key = "\0".join([version("mutmut"), Path(__file__).read_text(encoding="utf-8"), str(path), source])
    cached = cache / hashlib.sha256(key.encode()).hexdigest()
    if not cached.exists():
        cache.mkdir(exist_ok=True)
        cached.write_text(json.dumps([code := _generate(path, source), _describe(path, code)]))
    code, mutants = json.loads(cached.read_text())
    path.write_text(code, encoding="utf-8")
    return mutants


def _generate(path, source):
    # mutmut skips decorated functions, so the decorators come off, and are applied at the end of the module.
    lines, module, wrapping = source.split("\n"), ast.parse(source), []
    classes = [(f"{node.name}.", node) for node in module.body if isinstance(node, ast.ClassDef)]
    for prefix, owner in [("", module), *classes]:
        for node in owner.body:
            for decorator in reversed(node.decorator_list if isinstance(node, ast.FunctionDef) else []):
                if (text := ast.unparse(decorator)) not in ("classmethod", "staticmethod"):
                    lines[decorator.lineno - 1] = ""
                    wrapping.append(f"\n{prefix}{node.name} = {text}({prefix}{node.name})\n")
    return mutate_file_contents(str(path), "\n".join(lines)).code + "".join(wrapping)


def _describe(path, code):
    module = ".".join(path.with_suffix("").parts).removesuffix(".__init__")
    functions = {node.name: node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.FunctionDef)}
    mutants = {}
    for name, mutated in functions.items():
        mangled, _, number = name.partition("__mutmut_")
        if number.isdigit():
            original = functions[f"{mangled}__mutmut_orig"]
            function = f"{module.removeprefix('skillspec.')}.{mangled[2:].replace('ǁ', '.')}"
            statement = _changed_statement(original, mutated)
            mutants[f"{module}.{name}"] = {
                "change": f"{function}: {_difference(_text(original), _text(mutated))}",
                "owner": f"{module}.{original.name.rpartition('ǁ')[0]}",
                "lines": [*range(statement.lineno, statement.end_lineno + 1)],
            }
    return mutants


def _changed_statement(original, mutated):
    """The innermost statement of the original that holds the whole change."""
    for block in ("body", "orelse"):
        before, after = getattr(original, block, []), getattr(mutated, block, [])
        if len(before) == len(after):
            changed = [(old, new) for old, new in zip(before, after, strict=True) if ast.dump(old) != ast.dump(new)]
            if len(changed) == 1:
                return _changed_statement(*changed[0])
    return original


def _text(function):
    return " ".join(ast.unparse(function).replace(function.name, "", 1).split())


def _difference(before, after):
    """`x [-old-]{+new+} y`. Unlike mutmut's numbers, it outlasts edits elsewhere in the function."""
    old, new = (re.findall(r"\w+|.", text) for text in (before, after))
    head = _shared_start(old, new)
    old, new = old[len(head) :], new[len(head) :]
    tail = _shared_start(old[::-1], new[::-1])[::-1]
    old, new = ("".join(words[: len(words) - len(tail)]) for words in (old, new))
    return f"{''.join(head)[-_CONTEXT:]}[-{old}-]{{+{new}+}}{''.join(tail)[:_CONTEXT]}".strip()


def _shared_start(one, other):
    return [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))]
