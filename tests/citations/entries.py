def entry(key="a", kind="article", **changes):
    fields = {"title": "Tiny Trees", "author": "Ada Lind", "journal": "Example Journal", "year": 2020, **changes}
    return f"@{kind}{{{key}, {', '.join(f'{name} = {{{value}}}' for name, value in fields.items() if value)}}}\n"


def statuses(results):
    return [result["status"] for result in results]
