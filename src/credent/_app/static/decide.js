// The distribution of each result, and the operating window on a map of its probability.

import { axis, BLUE, box, draw, GREY, INK, ORANGE } from "./charts.js";
import { whenDataChange } from "./page.js";

const SHADES = [
  [0, "#ffffff"],
  [0.5, "#dcebf7"],
  [1, "#6aa5d6"],
];

function drawHistogram(element, { edges, within, every, limits, axis: across }) {
  const width = edges[1] - edges[0];
  const bars = { type: "bar", x: edges.slice(1).map((edge) => edge - width / 2), width };
  const traces = [
    { ...bars, y: within, marker: { color: "#86b4dc" } },
    { ...bars, y: every.map((share, i) => share - within[i]), marker: { color: ORANGE } },
  ];
  // A distant limit would crush the bars.
  const span = edges.at(-1) - edges[0];
  const isNear = (x) => x !== null && x > edges[0] - span && x < edges.at(-1) + span;
  const line = { color: INK, width: 1.2, dash: "dot" };
  const shapes = limits
    .filter(isNear)
    .map((x) => ({ type: "line", x0: x, x1: x, y0: 0, y1: 1, yref: "paper", line }));
  const yaxis = axis({ title: "Share of runs", is_percent: true });
  draw(element, traces, { xaxis: axis(across), yaxis, shapes, barmode: "stack" });
}

function drawWindow(element, { axes: [across, up], chances, probability }) {
  const line = { color: GREY, width: 1.5, dash: "dot" };
  const x = across.values;
  if (!up) {
    const traces = [
      { x, y: chances[0], mode: "lines", line: { color: BLUE, width: 2 } },
      { x: [x[0], x.at(-1)], y: [probability, probability], mode: "lines", line },
      box(across.ends, [0, 1]),
    ];
    const yaxis = axis({ title: "Within the limits", is_percent: true }, { range: [-0.03, 1.03] });
    return draw(element, traces, { xaxis: axis(across), yaxis });
  }
  const grid = { x, y: up.values, z: chances };
  const colorbar = { thickness: 10, outlinewidth: 0, tickformat: "~%" };
  const level = { coloring: "none", start: probability, end: probability + 1e-6, size: 1 };
  const traces = [
    { ...grid, type: "heatmap", zmin: 0, zmax: 1, zsmooth: "best", colorscale: SHADES, colorbar },
    { ...grid, type: "contour", autocontour: false, contours: level, line, showscale: false },
    box(across.ends, up.ends),
  ];
  const [xaxis, yaxis] = [across, up].map((each) => {
    const ends = [each.values[0], each.values.at(-1)];
    return axis(each, { range: ends.map(each.is_log ? Math.log10 : Number), showgrid: false });
  });
  draw(element, traces, { xaxis, yaxis });
}

whenDataChange("histogram", drawHistogram);
whenDataChange("window", drawWindow);
