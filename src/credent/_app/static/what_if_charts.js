// The what-if page's figures in Plotly. All but the targets' curve wait until a drag has paused.

import { axis, BLUE, box, draw, errorBars, GREY, levelTicks, ORANGE, shortened } from "./charts.js";
import { roundValueAt, ticks, tickText } from "./numbers.js";

const TAP_PIXELS = 8;

export function drawWhy(element, { titles, values, lower, upper }, output) {
  const places = [...titles.keys()];
  const marker = { color: values.map((value) => (value > 0 ? "#86b4dc" : "#f0b183")) };
  const trace = {
    type: "bar",
    orientation: "h",
    x: values,
    y: places,
    marker,
    error_x: errorBars(values, lower, upper, GREY),
    width: 0.6,
  };
  const xaxis = axis(
    { title: `Change in ${output.title}`, is_percent: output.is_percent },
    { zeroline: true, zerolinecolor: GREY },
  );
  const yaxis = axis(
    {},
    { ...levelTicks(places, titles, 22), autorange: "reversed", showgrid: false, ticksuffix: " " },
  );
  return draw(element, [trace], { xaxis, yaxis });
}

/** The axis keeps to the measured values, so that it stays still. `onPick` hears of an output. */
export function drawCurve(element, { outputs, x, y, span }, [mean, lower, upper], shown, onPick) {
  const [low, high] = span.map(y.is_log ? Math.log10 : Number);
  const room = (high - low || 1) / 10;
  const floor = y.is_log ? 10 ** (low - room) : -Infinity;
  const edge = { x: x.values, mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
  const place = outputs.indexOf(shown);
  const traces = [
    { ...edge, y: lower.map((value) => Math.max(value, floor)) },
    { ...edge, y: upper, fill: "tonexty", fillcolor: "rgba(31, 111, 178, 0.16)" },
    {
      x: x.values,
      y: mean,
      mode: "lines",
      line: { color: BLUE, width: 2 },
      hovertemplate: `%{x}: %{y:${y.is_percent ? ".1%" : ".4~g"}}<extra></extra>`,
    },
    {
      x: place < 0 ? [] : [x.values[place]],
      y: [mean[place]],
      mode: "markers",
      marker: { color: ORANGE, size: 10 },
      hoverinfo: "skip",
    },
  ];
  const layout = {
    xaxis: axis(x),
    yaxis: axis(y, { range: [low - room, high + room] }),
    hovermode: "x",
  };
  return draw(element, traces, layout, ({ pointIndex }) => onPick(outputs[pointIndex]));
}

/** Levels stand at 0, 1, 2…, whichever of them are drawn. */
function mapAxis(input, values) {
  if (!input.levels.length) {
    const ends = [values[0], values.at(-1)];
    return {
      layout: axis(input, { range: ends.map(input.is_log ? Math.log10 : Number) }),
      place: (value) => value,
      at: (share) => roundValueAt(share, ends, input.is_log),
    };
  }
  const labels = values.map((value) => input.levels[value]);
  const more = {
    ...levelTicks([...values.keys()], labels),
    range: [-0.5, values.length - 0.5],
    showgrid: false,
  };
  return {
    layout: axis({ title: input.title }, more),
    place: (value) => (values.includes(value) ? values.indexOf(value) : null),
    at: (share) => values[Math.min(Math.floor(share * values.length), values.length - 1)],
  };
}

/** Plotly's own event would miss a click that comes while it redraws. Scrolling is no click. */
function onTap(element, hear) {
  element.onpointercancel = () => {
    window.onpointerup = null;
  };
  element.onpointerdown = ({ clientX, clientY }) => {
    const area = element.querySelector(".nsewdrag")?.getBoundingClientRect();
    const shares = area && [
      (clientX - area.left) / area.width,
      (area.bottom - clientY) / area.height,
    ];
    // While a mouse button is down, Plotly covers the page with an element of its own.
    window.onpointerup = (end) => {
      window.onpointerup = null;
      const isStill = Math.hypot(end.clientX - clientX, end.clientY - clientY) < TAP_PIXELS;
      if (isStill && shares?.every((share) => share >= 0 && share <= 1)) hear(...shares);
    };
  };
}

/** `onPick` hears of the values at which the map was clicked. */
export function drawMap(
  element,
  { x, y, mean, is_far: isFar, seen, ranges },
  across,
  up,
  point,
  output,
  onPick,
) {
  const [xs, ys] = [mapAxis(across, x), mapAxis(up, y)];
  const grid = { x: x.map(xs.place), y: y.map(ys.place) };
  const isLog = output.is_log && mean.flat().every((value) => value === null || value > 0);
  const known = mean.flat().filter((value) => value !== null);
  const levels = ticks([Math.min(...known), Math.max(...known)], isLog, 5);
  const colorbar = {
    thickness: 10,
    outlinewidth: 0,
    tickvals: levels.map(isLog ? Math.log10 : Number),
    ticktext: levels.map((level) => tickText(level, output.is_percent)),
    title: { text: shortened(output.title, 30), side: "right" },
  };
  const z = mean.map((row) =>
    row.map((value) => (isLog && value !== null ? Math.log10(value) : value)),
  );
  const hovertemplate = `%{customdata:${output.is_percent ? ".1%" : ".4~g"}}<extra></extra>`;
  const zsmooth =
    across.levels.length || up.levels.length || mean.flat().includes(null) ? false : "best";
  // Both are heat maps, which Plotly stacks in this order. It would draw a contour plot over both.
  const traces = [
    {
      ...grid,
      type: "heatmap",
      z,
      zsmooth,
      customdata: mean,
      colorscale: "Viridis",
      colorbar,
      hoverongaps: false,
      hovertemplate,
    },
    {
      ...grid,
      type: "heatmap",
      z: isFar.map((row) => row.map((far) => (far ? 1 : null))),
      colorscale: [
        [0, "white"],
        [1, "white"],
      ],
      opacity: 0.55,
      showscale: false,
      hoverinfo: "skip",
    },
    {
      x: seen[across.name].map(xs.place),
      y: seen[up.name].map(ys.place),
      mode: "markers",
      marker: { color: "white", size: 4, line: { color: GREY, width: 0.5 } },
      hoverinfo: "skip",
    },
    box(ranges[across.name], ranges[up.name]),
    {
      x: [xs.place(point[across.name])],
      y: [ys.place(point[up.name])],
      mode: "markers",
      marker: { color: ORANGE, size: 13, line: { color: "white", width: 2 } },
      hoverinfo: "skip",
      cliponaxis: false,
    },
  ];
  onTap(element, (x, y) => onPick({ [across.name]: xs.at(x), [up.name]: ys.at(y) }));
  return draw(element, traces, { xaxis: xs.layout, yaxis: ys.layout }, () => {});
}
