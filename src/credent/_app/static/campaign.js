// The campaign's plots: each result row by row, and the trade-off front. A point can be inspected.

import { axis, BLUE, draw, errorBars, GREY, ORANGE, PALE, ring, stepThrough } from "./charts.js";
import { setQuery, whenDataChange } from "./page.js";

const ROW_HOVER = "Row %{customdata.row}<extra></extra>";

const asRows = (rows) => rows.map((row) => ({ row }));

function limitLines({ limits }, own) {
  const other = own === "x" ? "y" : "x";
  return limits
    .filter((limit) => limit !== null)
    .map((limit) => ({
      type: "line",
      line: { color: GREY, width: 1, dash: "dash" },
      [`${own}0`]: limit,
      [`${own}1`]: limit,
      [`${other}ref`]: "paper",
      [`${other}0`]: 0,
      [`${other}1`]: 1,
    }));
}

function drawHistory(element, { axis: own, rows, values, counts, best, pending }) {
  const symbol = counts.map((isCounted) => (isCounted ? "circle" : "circle-open"));
  const traces = [
    {
      x: rows,
      y: best,
      mode: "lines",
      line: { color: BLUE, width: 2, shape: "hv" },
      hoverinfo: "skip",
    },
    {
      x: rows,
      y: values,
      mode: "markers",
      marker: { color: BLUE, size: 6, opacity: 0.7, symbol },
      customdata: asRows(rows),
      hovertemplate: ROW_HOVER,
    },
    {
      x: pending.rows,
      y: pending.mean,
      mode: "markers",
      marker: { color: ORANGE, size: 7 },
      error_y: errorBars(pending.mean, pending.lower, pending.upper, ORANGE),
      customdata: asRows(pending.rows),
      hovertemplate: ROW_HOVER,
    },
  ];
  const layout = {
    xaxis: axis({ title: "Row" }, { tickformat: "d" }),
    yaxis: axis(own),
    shapes: limitLines(own, "y"),
  };
  draw(element, traces, layout, (point) => setQuery(point.customdata));
}

function drawFront(element, { axes, rows, x, y, is_on_front: isOnFront, choices, run }) {
  const measured = rows.map((row, i) => ({
    x: x[i],
    y: y[i],
    query: { row },
    isOnFront: isOnFront[i],
  }));
  const front = measured.filter((point) => point.isOnFront).sort((a, b) => a.x - b.x);
  const untried = choices.map((each) => ({
    x: each.x.mean,
    y: each.y.mean,
    query: { run, choice: each.place },
  }));
  const trace = (points, marker, more) => ({
    x: points.map((point) => point.x),
    y: points.map((point) => point.y),
    customdata: points.map((point) => point.query),
    mode: "markers",
    marker,
    hovertemplate: ROW_HOVER,
    ...more,
  });
  const bars = (name) =>
    errorBars(
      ...["mean", "lower", "upper"].map((part) => choices.map((each) => each[name][part])),
      "#f0c4a0",
    );
  const traces = [
    trace(
      measured.filter((point) => !point.isOnFront),
      { color: PALE, size: 7 },
    ),
    trace(front, { color: BLUE, size: 10 }),
    trace(
      untried,
      { color: ORANGE, size: 10, symbol: "diamond" },
      { error_x: bars("x"), error_y: bars("y"), hovertemplate: "Untried<extra></extra>" },
    ),
  ];
  const layout = {
    xaxis: axis(axes.x),
    yaxis: axis(axes.y),
    shapes: [...limitLines(axes.x, "x"), ...limitLines(axes.y, "y")],
  };
  const show = () => {
    const chosen = [...measured, ...untried].find(
      (point) => `?${new URLSearchParams(point.query)}` === location.search,
    );
    draw(element, [...traces, ring(chosen?.x, chosen?.y)], layout, (point) =>
      choose(point.customdata),
    );
  };
  const choose = (query) => setQuery(query).then(show);
  stepThrough(
    element,
    [...untried, ...front].map((point) => point.query),
    choose,
  );
  show();
}

whenDataChange("history", drawHistory);
whenDataChange("front", drawFront);
