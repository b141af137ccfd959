// Plotly, in the app's colours.

await new Promise((onload) => {
  document.head.append(Object.assign(document.createElement("script"), { src: "/plotly.js", onload }));
});

export const [BLUE, ORANGE, GREY] = ["#1f6fb2", "#d9670f", "#566270"];

/** Plotly reads tags in its labels. */
export const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** It keeps the end too, where the unit stands. */
export function shortened(text, most) {
  const end = Math.floor(0.4 * most);
  return asText(text.length > most ? `${text.slice(0, most - end - 1)}…${text.slice(-end)}` : text);
}

export const figure = (value) =>
  value.toLocaleString("en", { maximumSignificantDigits: Math.abs(value) < 1000 ? 3 : 4 }).replace("-", "−");

export const percent = (share) => (share < 0.005 ? "<1%" : share > 0.995 ? ">99%" : `${Math.round(100 * share)}%`);

export function axis(title, more) {
  const style = { gridcolor: "#edf0f3", linecolor: "#b9c3cd", zeroline: false, fixedrange: true };
  return { ...style, title: title && { text: shortened(title, 34), standoff: 6 }, ...more };
}

/** For an axis of positions in a list of labels. */
export const levelTicks = (positions, labels, most = 12) => ({
  tickvals: positions,
  ticktext: positions.map((position) => shortened(labels[position], most)),
});

export function draw(element, traces, layout, isStatic = false) {
  const font = { family: getComputedStyle(document.body).fontFamily, size: 12, color: GREY };
  const clear = { paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)" };
  const usual = { font, showlegend: false, margin: { l: 56, r: 10, t: 8, b: 42 }, ...clear };
  const config = { displayModeBar: false, responsive: true, staticPlot: isStatic };
  return Plotly.react(element, traces, { ...usual, ...layout }, config);
}
