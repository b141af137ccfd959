// Plotly, in the app's colours. It is loaded only when a page first draws with it.

import { decimalMark, ticks } from "./numbers.js";

export const [BLUE, PALE, ORANGE, GREY] = ["#1f6fb2", "#a9c8e4", "#d9670f", "#566270"];
export const INK = "#1c2630";

let loading = null;

/** Plotly reads tags in its labels. */
const asText = (text) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** It keeps the end too, where the unit stands. */
export function shortened(text, most) {
  const end = Math.floor(0.4 * most);
  return asText(text.length > most ? `${text.slice(0, most - end - 1)}…${text.slice(-end)}` : text);
}

export function axis({ title, is_log: isLog, is_percent: isPercent }, more) {
  // Plotly would label the 2 and the 5 of each decade too, for which a small plot has no room.
  const ends = isLog && more?.range?.map((power) => 10 ** power);
  return {
    title: title && { text: shortened(title, 40), standoff: 8 },
    type: isLog ? "log" : "linear",
    tickvals: ends ? ticks(ends, true, 5) : undefined,
    tickformat: isPercent ? "~%" : isLog ? "~g" : "",
    exponentformat: "power",
    minexponent: 5,
    gridcolor: "#edf0f3",
    zeroline: false,
    fixedrange: true,
    automargin: true,
    ...more,
  };
}

/** For an axis of positions in a list of labels. */
export const levelTicks = (positions, labels, most = 16) => ({
  tickvals: positions,
  ticktext: positions.map((position) => shortened(labels[position], most)),
});

export const errorBars = (middles, lowers, uppers, color) => ({
  array: uppers.map((upper, i) => upper - middles[i]),
  arrayminus: lowers.map((lower, i) => middles[i] - lower),
  color,
  thickness: 1.2,
  width: 0,
});

/** `onClick` hears of the clicked point, which has its trace's `customdata`. */
export async function draw(element, traces, layout, onClick) {
  loading ??= new Promise((onload) => {
    document.head.append(
      Object.assign(document.createElement("script"), { src: "/static/plotly.js", onload }),
    );
  });
  await loading;
  const usual = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: GREY },
    margin: { l: 56, r: 10, t: 8, b: 42 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    separators: `${decimalMark()} `,
    showlegend: false,
    hovermode: "closest",
    dragmode: false,
  };
  await Plotly.react(
    element,
    traces,
    { ...usual, ...layout },
    { displayModeBar: false, responsive: true, staticPlot: !onClick },
  );
  element.removeAllListeners("plotly_click");
  if (onClick) element.on("plotly_click", ({ points: [point] }) => onClick(point));
}

/** The arrow keys go through `items`, for those who do not point. */
export function stepThrough(element, items, choose) {
  let place = -1;
  element.onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (!step || !items.length) return;
    event.preventDefault();
    place = Math.min(Math.max(place + step, 0), items.length - 1);
    choose(items[place]);
  };
}

/** The outline of an operating window, from the ends of two ranges. Without them it is empty. */
export const box = (across, up) => ({
  x: across && up ? [0, 1, 1, 0, 0].map((end) => across[end]) : [],
  y: across && up ? [0, 0, 1, 1, 0].map((end) => up[end]) : [],
  mode: "lines",
  line: { color: ORANGE, width: 3 },
  hoverinfo: "skip",
});

/** A ring around the point that has been chosen. */
export const ring = (x, y) => ({
  x: x === undefined ? [] : [x],
  y: y === undefined ? [] : [y],
  mode: "markers",
  marker: { symbol: "circle-open", size: 17, color: INK, line: { width: 2 } },
  hoverinfo: "skip",
});
