// The figures of the what-if page. A input is an input; `output` has a title, a range and a format.

import { axis, BLUE, draw, GREY, levelTicks, ORANGE, shortened } from "./charts.js";

export const CURVE_MARGIN = { l: 48, r: 10, t: 6, b: 22, autoexpand: false }; // as in app.css

const upright = (x, color) => ({
  type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: { color, width: 1.5 },
});

function dialAxis(input, values, title) {
  if (input.levels.length) return axis(title, { ...levelTicks(values, input.levels), showgrid: false });
  return axis(title, { type: input.is_log && values[0] > 0 ? "log" : "linear", nticks: 5 });
}

/**
 * Plotly draws the axes, and only when they change. To redraw a dozen figures would take it several
 * frames, so the curve is paths in a unit square that lies over them.
 */
export function drawCurve(element, input, [x, median, lower, upper], value, output) {
  const isLevels = input.levels.length > 0;
  const xaxis = dialAxis(input, x);
  const scale = xaxis.type === "log" ? Math.log10 : Number;
  const place = isLevels ? (position) => x.indexOf(position) : scale;
  xaxis.range = isLevels ? [-0.5, x.length - 0.5] : [scale(x[0]), scale(x.at(-1))];
  if (isLevels) {
    const ticktext = x.map((position) => shortened(input.levels[position], Math.max(3, 26 / x.length)));
    Object.assign(xaxis, { tickvals: [...x.keys()], ticktext, tickangle: 0, showticklabels: x.length < 8 });
  }
  const yaxis = axis(null, { range: output.range, nticks: 5, tickformat: output.format });
  yaxis.title = { text: shortened(output.title, 20), font: { size: 11 }, standoff: 2 };
  const frame = JSON.stringify([xaxis, yaxis]);
  if (element.dataset.frame !== frame) draw(element.firstElementChild, [], { xaxis, yaxis, margin: CURVE_MARGIN }, true);
  element.dataset.frame = frame;

  const share = (number, [low, high]) => (number - low) / (high - low || 1);
  const across = (number) => share(place(number), xaxis.range);
  const known = [...x.keys()].filter((i) => median[i] !== null);
  const points = (heights) => known.map((i) => `${across(x[i])},${1 - share(heights[i], output.range)}`);
  const [middles, bottoms, tops] = [median, lower, upper].map(points);
  const paths = isLevels
    ? { band: tops.map((top, i) => `M${top}L${bottoms[i]}`), line: middles.map((middle) => `M${middle}h0`) }
    : { band: [`M${[...tops, ...bottoms.reverse()].join("L")}Z`], line: [`M${middles.join("L")}`] };
  paths.mark = [`M${across(value)},0V1`];
  element.classList.toggle("levels", isLevels);
  for (const [part, pieces] of Object.entries(paths)) {
    element.querySelector(`:scope > svg > .${part}`).setAttribute("d", known.length ? pieces.join("") : "");
  }
}

export function drawDistribution(element, { edges, chances }, output, limit, isMet) {
  const margin = { l: 8, r: 8, t: 4, b: 38 };
  if (!edges) {
    const color = chances.map((_, i) => (i === output.index ? BLUE : "#b5cfe6"));
    const places = [...chances.keys()];
    const xaxis = axis(null, { ...levelTicks(places, output.names, Math.max(3, 30 / places.length)), tickangle: 0, showgrid: false });
    const yaxis = axis(null, { range: [0, 1.05], tickformat: ".0%" });
    return draw(element, [{ type: "bar", x: places, y: chances, marker: { color } }], { xaxis, yaxis, margin: { ...margin, l: 40 } }, true);
  }
  const x = chances.map((_, i) => (edges[i] + edges[i + 1]) / 2);
  const steps = (isShown, fillcolor) => ({
    x, y: chances.map((chance, i) => chance * isShown(x[i])), mode: "lines", line: { shape: "hvh", width: 0 }, fill: "tozeroy", fillcolor,
  });
  const traces = [steps(() => true, "#b5cfe6"), steps(limit === null ? () => false : isMet, BLUE)];
  const xaxis = axis(output.title, { showgrid: false, range: [edges[0], edges.at(-1)], nticks: 6 });
  const shapes = limit === null ? [] : [upright(limit, GREY)];
  return draw(element, traces, { xaxis, yaxis: { visible: false }, shapes, margin }, true);
}

export function drawWhy(element, { names, values, lower, upper }, output) {
  const places = [...names.keys()];
  const bars = { array: upper.map((end, i) => end - values[i]), arrayminus: lower.map((end, i) => values[i] - end) };
  const marker = { color: values.map((value) => (value > 0 ? "#86b4dc" : "#f0b183")) };
  const error_x = { ...bars, color: GREY, thickness: 1.3, width: 0 };
  const trace = { type: "bar", orientation: "h", x: values, y: places, marker, error_x, width: 0.6 };
  const xaxis = axis(`Change in ${output.title}`, { zeroline: true, zerolinecolor: GREY, tickformat: output.format });
  const yaxis = axis(null, { ...levelTicks(places, names, 22), autorange: "reversed", automargin: true, showgrid: false, ticksuffix: " " });
  return draw(element, [trace], { xaxis, yaxis }, true);
}

export function drawMap(element, { x, y, median, is_far: isFar, seen }, across, up, point, output) {
  const colorbar = { thickness: 10, outlinewidth: 0, tickformat: output.format, title: { text: shortened(output.title, 30), side: "right" } };
  const isSmooth = !across.levels.length && !up.levels.length;
  const traces = [
    { type: isSmooth ? "contour" : "heatmap", x, y, z: median, colorscale: "Viridis", colorbar, line: { width: 0 }, ncontours: 16, connectgaps: false, hovertemplate: "%{z:.3~g}<extra></extra>" },
    { type: "heatmap", x, y, z: isFar.map((row) => row.map((far) => (far ? 1 : null))), colorscale: [[0, "white"], [1, "white"]], opacity: 0.5, showscale: false, hoverinfo: "skip" },
    { x: seen[across.name], y: seen[up.name], mode: "markers", marker: { color: "white", size: 4, line: { color: GREY, width: 0.5 } }, hoverinfo: "skip" },
    { x: [point[across.name]], y: [point[up.name]], mode: "markers", marker: { color: ORANGE, size: 13, line: { color: "white", width: 2 } }, hoverinfo: "skip", cliponaxis: false },
  ];
  const [xaxis, yaxis] = [[across, x], [up, y]].map(([input, values]) => {
    const own = { ...dialAxis(input, values, input.name), automargin: true };
    const pad = input.levels.length ? 0.5 : 0;
    return { ...own, range: [values[0] - pad, values.at(-1) + pad].map(own.type === "log" ? Math.log10 : Number) };
  });
  return draw(element, traces, { xaxis, yaxis });
}
