import numpy as np
import pandas as pd
import pytest
from support.app import Tab

from credent import Space


def test_a_batch_says_which_result_to_measure_and_follows_up_in_the_same_row(app):
    runs = Space({"heat": range(100, 201)}).sample(14).sort_values("heat", ignore_index=True)
    runs["simulated"] = 20 - (runs.heat - 150) ** 2 / 200
    runs["measured"] = (2 * runs.simulated).where(runs.index.isin([0, 2, 3, 12]))
    tab = Tab.opening(app, runs.to_csv(index=False))
    tab.state("simulated", role="target", aim="none", cost="0,9")
    tab.state("measured", role="target", aim="max")
    assert "measured needs one too" in tab.send("campaign")["error"]
    tab.state("measured", cost="1")
    tab.state("heat", values=", ".join(map(str, runs.heat)))
    tab.settings(effort="0.3", budget="1")
    before = tab.rows()
    tab.run("campaign")

    def asked():
        cells = tab.page("campaign").select(".results [placeholder='measure this']")
        return [cell["aria-label"] for cell in cells]

    (first,) = asked()
    row = int(first.removeprefix("measured in row "))
    assert abs(float(before[row]["heat"]) - 150) < 12
    assert tab.rows() == before

    # It is pending until its result is typed, and discarding a batch keeps the earlier results.
    tab.run("campaign")
    assert len(set(asked())) == 2
    tab.do("batches/2/discard")
    assert (asked(), tab.rows()) == ([first], before)
    tab.type(row, "measured", "39.9")
    assert "Discard" not in tab.text("campaign")
    assert "39.9" in tab.text("campaign", "#progress dl")


@pytest.mark.parametrize("ends", [(301.65, 358.84), (-58.84, -1.65), (0.00011, 0.4)])
def test_an_untouched_space_holds_all_of_the_tables_rows(app, ends):
    table = pd.DataFrame({"heat": np.linspace(*ends, 12)})
    tab = Tab.opening(app, table.assign(y=table.heat / 10).to_csv(index=False))
    tab.state("y", role="target", aim="max")
    assert "0 pending, 0 failed." in tab.text("campaign")  # and none outside the space
