"""Tables as the docs hold them."""

from collections.abc import Iterable, Sequence


def markdown_row(*cells: str | float) -> str:
    texts = (cell if isinstance(cell, str) else f"{cell:.2f}" for cell in cells)
    return f"| {' | '.join(texts)} |"


def markdown_table(header: Sequence[str], rows: Iterable[str]) -> str:
    return "\n".join([markdown_row(*header), "|" + "---|" * len(header), *rows])
