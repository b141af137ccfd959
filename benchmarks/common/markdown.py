"""Markdown tables, printed a row at a time so that a long run shows its progress."""


def print_header(*names):
    print_row(*names)
    print("|---" * len(names) + "|", flush=True)


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
