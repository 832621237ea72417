"""Markdown tables, as every benchmark prints them."""


def print_row(*cells: str | int | None) -> None:
    words = (f"{cell:,}" if isinstance(cell, int) else cell or "" for cell in cells)
    print(f"| {' | '.join(words)} |", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row("---", *["---:"] * (len(titles) - 1))
