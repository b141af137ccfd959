// Predicted against measured, in which a point leads to its row.

import { axis, BLUE, draw, GREY, levelTicks, ORANGE, ring, stepThrough } from "./charts.js";
import { setQuery, whenDataChange } from "./page.js";

function ofValues(panel) {
  const { title, observed, median, lower, upper } = panel;
  const known = observed.filter((value) => value !== null);
  const ends = [Math.min(...known), Math.max(...known)];
  const bars = {
    x: observed.flatMap((value) => [value, value, null]),
    y: lower.flatMap((value, i) => [value, upper[i], null]),
  };
  return {
    x: observed,
    y: median,
    misses: observed.map((value, i) => (value === null ? -1 : Math.abs(value - median[i]))),
    behind: [
      {
        ...bars,
        mode: "lines",
        line: { color: "rgba(31,111,178,0.22)", width: 1 },
        hoverinfo: "skip",
      },
      {
        x: ends,
        y: ends,
        mode: "lines",
        line: { color: GREY, width: 1, dash: "dot" },
        hoverinfo: "skip",
      },
    ],
    layout: {
      xaxis: axis({ ...panel, title: `Measured ${title}` }),
      yaxis: axis({ ...panel, title: `Predicted ${title}` }),
    },
  };
}

function ofClasses({ title, observed, chance, classes }) {
  return {
    x: observed.map((value, i) => value + 0.6 * (((i * 0.618) % 1) - 0.5)),
    y: chance,
    misses: chance.map((value) => 1 - value),
    behind: [],
    layout: {
      xaxis: axis({ title }, levelTicks([...classes.keys()], classes)),
      yaxis: axis(
        { title: "Chance given to the true class", is_percent: true },
        { range: [-0.03, 1.03] },
      ),
    },
  };
}

function drawPanel(element, panel) {
  const { x, y, misses, behind, layout } = (panel.classes ? ofClasses : ofValues)(panel);
  const color = panel.rows.map((row) => (panel.outlying.includes(row) ? ORANGE : BLUE));
  const marker = { color, size: x.length > 300 ? 5 : 7, opacity: 0.8, line: { width: 0 } };
  const points = {
    x,
    y,
    marker,
    mode: "markers",
    customdata: panel.rows,
    hovertemplate: "Row %{customdata}<extra></extra>",
  };
  const show = () => {
    const chosen = panel.rows.indexOf(Number(new URLSearchParams(location.search).get("row")));
    draw(element, [...behind, points, ring(x[chosen], y[chosen])], layout, (point) =>
      choose(point.customdata),
    );
  };
  const choose = async (row) => {
    await setQuery({ row });
    show();
    document
      .getElementById(`outlying-${row}`)
      ?.scrollIntoView({ block: "center", behavior: "smooth" });
  };
  const worstFirst = [...x.keys()].sort((a, b) => misses[b] - misses[a]);
  stepThrough(
    element,
    worstFirst.map((place) => panel.rows[place]),
    choose,
  );
  show();
}

whenDataChange("plot", drawPanel);
