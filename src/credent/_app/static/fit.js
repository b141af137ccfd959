// Predicted against observed, in which a point leads to its row.

import { axis, BLUE, draw, GREY, levelTicks, ORANGE } from "./charts.js";
import { ask, showError } from "./requests.js";

function ofValues({ name, observed, median, lower, upper }) {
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
      { ...bars, mode: "lines", line: { color: "rgba(31,111,178,0.22)", width: 1 }, hoverinfo: "skip" },
      { x: ends, y: ends, mode: "lines", line: { color: GREY, width: 1, dash: "dot" }, hoverinfo: "skip" },
    ],
    layout: { xaxis: axis(`Observed ${name}`), yaxis: axis(`Predicted ${name}`, { automargin: true }) },
  };
}

function ofClasses({ name, observed, chance, classes }) {
  const ticks = { ...levelTicks([...classes.keys()], classes), automargin: true };
  return {
    x: observed.map((value, i) => value + 0.6 * (((i * 0.618) % 1) - 0.5)),
    y: chance,
    misses: chance.map((value) => 1 - value),
    behind: [],
    layout: {
      xaxis: axis(`Observed ${name}`, ticks),
      yaxis: axis("Chance that it was given", { range: [-0.03, 1.03], tickformat: ".0%", automargin: true }),
    },
  };
}

for (const element of document.querySelectorAll("[data-panel]")) {
  const panel = JSON.parse(element.dataset.panel);
  const { x, y, misses, behind, layout } = (panel.classes ? ofClasses : ofValues)(panel);
  const marker = { color: BLUE, size: x.length > 300 ? 5 : 7, opacity: 0.8 };
  const points = { x, y, marker, mode: "markers", text: panel.rows, hovertemplate: "Row %{text}<extra></extra>" };
  const chosen = { x: [], y: [], mode: "markers", marker: { color: ORANGE, size: 12 }, hoverinfo: "skip" };
  await draw(element, [...behind, points, chosen], { ...layout, hovermode: "closest" });

  const worstFirst = [...x.keys()].sort((a, b) => misses[b] - misses[a]);
  let place = -1;
  const choose = async (point) => {
    place = worstFirst.indexOf(point);
    Plotly.restyle(element, { x: [[x[point]]], y: [[y[point]]] }, behind.length + 1);
    const response = await ask(`row/${panel.rows[point]}`).catch((error) => showError(error.message));
    if (!response) return;
    const card = document.getElementById("row");
    card.innerHTML = await response.text();
    card.firstElementChild.scrollIntoView({ block: "nearest", behavior: "smooth" });
  };
  element.on("plotly_click", ({ points: [point] }) => choose(point.pointIndex));
  element.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    choose(worstFirst[Math.min(Math.max(place + step, 0), x.length - 1)]);
  });
}
