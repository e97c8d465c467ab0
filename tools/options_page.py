"""Prints docs/options.md from the options' declarations. `make docs` runs it, and a test compares the result."""

import fastvec

INTRODUCTION = """\
# Options

Every class's options, which are also the flags of the command that trains it: `min_count=3` is `--min-count 3`. A
default such as "25; lstm: 10" is 25 for every model but `lstm`. This page is made from the code, by `make docs`.
"""
SHARED = {
    "Every word-vector model": "Word2Vec GloVe CountModel LanguageModel RankingModel",
    "Every sentence model": "Parser Constituency NER Sentiment Relatedness KnowledgeBase",
}


def rows_of(name: str) -> list[str]:
    rows = []
    for option_name, option in getattr(fastvec, name).options().items():
        values = option.values
        choices = ". ".join(f"`{choice}`: {meaning}" for choice, meaning in values.choices.items())
        models = getattr(fastvec, name).options().get("model")
        is_limited = models and option.by_model and len(option.by_model) < len(models.values.choices)
        meaning = f"{option.help}; for {', '.join(option.by_model)}" if is_limited else option.help
        if choices:
            meaning += f". {choices}"
        allowed = ", ".join(values.choices) or values.description
        rows.append(f"| `{option_name}` | {option.shown_default()} | {allowed} | {meaning} |")
    return rows


def section(title: str, rows: list[str], note: str = "") -> str:
    return "\n".join(
        [f"\n## {title}\n{note}", "| Option | Default | Values | Meaning |", "| --- | --- | --- | --- |", *rows, ""]
    )


def page() -> str:
    tables = {name: rows_of(name) for name in fastvec.__all__ if hasattr(getattr(fastvec, name), "options")}
    text = INTRODUCTION
    for title, names in SHARED.items():
        own = {name: tables.pop(name) for name in names.split()}
        shared = [row for row in next(iter(own.values())) if all(row in rows for rows in own.values())]
        text += section(title, shared)
        text += "".join(section(name, [row for row in rows if row not in shared]) for name, rows in own.items())
    return text + "".join(section(name, rows) for name, rows in tables.items())


if __name__ == "__main__":
    print(page(), end="")
