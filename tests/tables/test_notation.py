"""Comments, dates, durations and errors, as instruments and people write them."""

import pandas as pd
import pytest

ROWS = "1.5 2.25 3.5\n2.5 1.25 4.5\n3.5 0.75 6.5\n"


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
@pytest.mark.parametrize("header", ["a b y\n", "# a b y\n"])
def test_comments_go_first_however_many(take, separator, header):
    comments = '# Made with the "long arm; see, for example, 1,5 m\n#\n' * 150
    table = take(
        comments
        + header[:2] * ("#" in header)
        + (header.removeprefix("# ") + ROWS).replace(" ", separator)
    )
    assert table.X.to_dict("list") == {"a": [1.5, 2.5, 3.5], "b": [2.25, 1.25, 0.75]}
    assert list(table.X.index) == [302, 303, 304]


def test_a_sentence_is_no_header(take):
    assert list(take("# These are monthly means from the upper station\n" + ROWS, "3").X) == [
        "1",
        "2",
    ]


def test_several_rows_under_the_header_are_left_out(take):
    table = take("a b y\nm s kg\nAvg Max Smp\n" + 2 * ROWS)
    assert len(table.X) == 6
    assert "Left out rows 2, 3" in " ".join(table.notes)


def test_a_decimal_mark_is_judged_by_the_whole_column(take):
    early = "".join(f"1.{i:03}\t{i}\n" for i in range(100, 400))
    assert take(f"x\ty\n{early}").X.x.iloc[0] == 1.1
    assert take(f"x\ty\n{early}1.200,5\t7\n").X.x.iloc[0] == 1100


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["15-Mar-72", "20-Jun-05"], "1972-03-15"),
        (["99-01-05", "24-02-06"], "1999-01-05"),
        (["2024Q2", "2024Q3"], "2024-04-01"),
        (["2024-02", "2024-03"], "2024-02-01"),
    ],
)
def test_dates(take, cells, first):
    assert take("t,y\n{},1.5\n{},2.5".format(*cells)).X.t.iloc[0] == pd.Timestamp(first)


@pytest.mark.parametrize(
    "rows",
    ["25/01/2024,01/02/2024,1.5\n26/01/2024,03/04/2024,2.5", "1.5,24-01-05,1.5\n2.5,24-01-06,2.5"],
)
def test_a_column_in_doubt_is_asked_about_whatever_the_others_show(take, rows):
    with pytest.raises(ValueError, match=r"column 'b'.*`date_order`"):
        take("a,b,y\n" + rows)


def test_durations(take, tmp_path):
    spans = pd.to_timedelta([90, 1500], "min")
    frame = pd.DataFrame({"t": spans.as_unit("ms"), "bytes": [b"\xff", b"\xfe"], "y": [1.5, 2.5]})
    frame.to_parquet(tmp_path / "table.parquet")
    for table in (
        tmp_path / "table.parquet",
        frame.to_csv(index=False),
        't,y\n1:30:00,1.5\n"1 day, 1:00:00",2.5',
    ):
        assert list(take(table).X.t) == list(spans)


def test_a_target_with_its_error(take):
    table = take("x,y\n1.5,12 ± 3\n2.5,14.5+/-0.5\n3.5,11")
    assert table.target.tolist() == [12, 14.5, 11]
    assert table.fields["y_err"].ravel().tolist() == [3, 0.5, 0]
    with pytest.raises(ValueError, match="a value with its error"):
        take("y,x\n1.5,12 ± 3\n2.5,14 ± 1")
    with pytest.raises(ValueError, match="% on one side"):
        take("x,y\n1.5,12 ± 3%\n2.5,14 ± 1%")


def test_a_column_is_left_out_for_its_true_reason(take):
    table = pd.DataFrame(
        {"NO": [41, 7, 63, 18], "Pipe ID": [25, 50, 80, 100], "Sample ID": [14, 11, 15, 12]}
    )
    table = table.assign(melts=["101-102", "88.5-90", "70-71", "120-125"], y=[1.5, 2, 3, 4])
    taken = take(table.to_csv(index=False))
    assert list(taken.X) == ["NO", "Pipe ID"]
    assert "ranges" in taken.summaries["melts"].text


def test_a_very_long_cell_is_named(take):
    with pytest.raises(ValueError, match="a cell of over"):
        take(f"x,y\n1,2\n{'a' * 200_000},3")
