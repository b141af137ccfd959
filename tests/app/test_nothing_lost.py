"""Random edits, undos and restarts from two tabs, checked against a plain model of the table."""

import copy
import csv
import io
import random

import pytest
from support.app import Tab

START = "a,b,y\n1.5,2.5,3.5\n4.5,5.5,6.5\n7.5,8.5,9.5\n"


class Session:
    """`table` is what the acknowledged changes add up to. Every value typed is unique."""

    def __init__(self, start_app, folder, seed):
        self.start_app, self.folder, self.random = start_app, folder, random.Random(seed)
        first = Tab.opening(start_app(folder), START)
        self.tabs = [first, Tab(first.app, first.key)]
        names = {id: name for name, id in first.ids.items()}
        rows = {id: {first.ids[x]: row[x] for x in row} for id, row in first.rows().items()}
        self.table = {"names": names, "rows": rows, "excluded": set()}
        self.undone, self.past, self.n_values, self.n_refused = [], [], 100, 0
        # What each tab shows, and the cells that the other has changed since.
        self.shown = {tab: copy.deepcopy(self.table) for tab in self.tabs}
        self.overtaken = {tab: set() for tab in self.tabs}

    def step(self):
        tab = self.random.choice(self.tabs)
        changes = [self.type] * 6 + [self.paste, self.add_row, self.remove_row, self.exclude]
        changes += [self.add_column, self.rename, self.remove_column]
        others = [self.undo, self.undo, self.redo, self.look, self.look, self.restart]
        action = self.random.choice(changes + others)
        before = copy.deepcopy(self.table)
        action(tab)
        if action in changes and self.table != before:
            self.past.append(before)
            self.undone.clear()
        changed = cells_of(before).items() ^ cells_of(self.table).items()
        for other in self.tabs:
            if other is not tab:
                self.overtaken[other] |= {place for place, _ in changed}

    def check(self):
        names, rows, excluded = self.table.values()
        expected = {
            id: {x: row.get(key, "") for key, x in names.items()} for id, row in rows.items()
        }
        assert self.tabs[0].rows() == expected
        used = [list(expected[id].values()) for id in sorted(expected) if id not in excluded]
        exported = self.tabs[1].get("export/table.csv").data.decode("utf-8-sig")
        assert list(csv.reader(io.StringIO(exported))) == [list(names.values()), *used]

    def accepts(self, answer):
        self.n_refused += "error" in answer
        return "error" not in answer

    def value(self):
        self.n_values += 1
        return f"{self.n_values}.5"

    def pick(self, tab, part):
        return self.random.choice(sorted(self.shown[tab][part]) or [0])

    def type(self, tab):
        row, column, text = self.pick(tab, "rows"), self.pick(tab, "names"), self.value()
        typed = text.replace(".", self.random.choice(".,"))
        is_accepted = self.accepts(tab.send("edit", tab.edit("row", row, column, typed)))
        exists = row in self.table["rows"] and column in self.table["names"]
        is_overtaken = {(row, column), (row, None)} & self.overtaken[tab]
        assert is_accepted == (exists and not is_overtaken)
        if is_accepted:
            self.table["rows"][row][column] = text

    def paste(self, tab):
        self.look(tab)
        rows, columns = sorted(self.table["rows"])[-2:], sorted(self.table["names"])[-2:]
        block = [[self.value() for _ in columns] for _ in range(3)]
        asked = {"text": "\n".join(map("\t".join, block)), "rows": rows, "columns": columns}
        assert self.accepts(tab.send("paste", asked | {"seen": tab.seen, "can_extend": True}))
        rows += sorted(tab.rows().keys() - self.table["rows"].keys())
        for row, cells in zip(rows, block, strict=True):
            self.table["rows"].setdefault(row, {}).update(zip(columns, cells, strict=True))

    def add_row(self, tab):
        id = int(tab.send("rows")["go"].rpartition("#")[2].split("-")[1])
        assert not any(id in table["rows"] for table in [self.table, *self.past, *self.undone])
        self.table["rows"][id] = {}

    def remove_row(self, tab):
        if self.accepts(tab.send(f"remove/row/{(row := self.pick(tab, 'rows'))}")):
            assert row not in dict(self.overtaken[tab])
            del self.table["rows"][row]

    def exclude(self, tab):
        row = self.pick(tab, "rows")
        if self.accepts(tab.send("edit", tab.edit("row", row, "excluded", "yes"))):
            self.table["excluded"].add(row)

    def add_column(self, tab):
        tab.send("columns", name=(name := f"c{self.value()}"), role="use", kind="number")
        self.table["names"][Tab(tab.app, tab.key).ids[name]] = name

    def rename(self, tab):
        column, name = self.pick(tab, "names"), f"n{self.value()}"
        if self.accepts(tab.send("edit", tab.edit("column", column, "name", name))):
            self.table["names"][column] = name

    def remove_column(self, tab):
        column = self.pick(tab, "names")
        if len(self.table["names"]) > 2 and self.accepts(tab.send(f"remove/column/{column}")):
            del self.table["names"][column]

    def undo(self, tab):
        self.replay(tab, "undo", self.past, self.undone)

    def redo(self, tab):
        self.replay(tab, "redo", self.undone, self.past)

    def replay(self, tab, verb, source, sink):
        self.look(tab)
        assert bool(tab.steps[verb]) == bool(source)
        if source:
            assert self.accepts(tab.send(f"{verb}/{tab.steps[verb].number}"))
            sink.append(self.table)
            self.table = source.pop()

    def look(self, tab):
        tab.look()
        self.shown[tab], self.overtaken[tab] = copy.deepcopy(self.table), set()

    def restart(self, _):
        """The tabs stay open. Half the time, the project also moves to another computer."""
        key, exported = self.tabs[0].key, self.tabs[0].get("export/project").data
        if is_moved := self.random.random() < 0.5:
            self.folder = self.folder / "elsewhere"
        app = self.start_app(self.folder)
        key = Tab.opening(app, exported, "moved.credent-project").key if is_moved else key
        for tab in self.tabs:
            author, tab.app, tab.key = tab.client.environ_base, app, key
            tab.client = app.test_client()
            tab.client.environ_base = author


def cells_of(table):
    """By row and column. A row itself is the column None."""
    rows = table["rows"].items()
    cells = {(id, column): text for id, row in rows for column, text in row.items()}
    return cells | {(id, None): "" for id, _ in rows}


@pytest.mark.parametrize("seed", range(3))
def test_no_acknowledged_value_is_lost_or_moved(start_app, tmp_path, seed):
    session = Session(start_app, tmp_path, seed)
    start = copy.deepcopy(session.table)
    for _ in range(80):
        session.step()
        session.check()
    assert session.n_refused
    while session.past:
        session.undo(session.tabs[0])
    session.check()
    assert session.table == start
