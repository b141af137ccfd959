// The figures that follow a drag. Plotly would take several frames to redraw a dozen of them.
// An `output` has a `range`, and says whether it `is_log` and `is_percent`.

import { shareOf, ticks, tickText } from "./numbers.js";

const MARGIN = { right: 12, top: 6, bottom: 20 };
const CHARACTER_WIDTH = 6.2;

function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

function bottomAxis(range, scale, across, { width, height }) {
  const longest = Math.max(
    ...ticks(range, scale.is_log, 4).map((tick) => tickText(tick, scale.is_percent).length),
  );
  const count = Math.max(2, Math.min(5, (width - 50) / (CHARACTER_WIDTH * (longest + 5))));
  return ticks(range, scale.is_log, count).map((tick) =>
    shape(
      "text",
      { x: across(tick), y: height - 5, "text-anchor": "middle" },
      tickText(tick, scale.is_percent),
    ),
  );
}

/** Returns where the input's range begins and ends, in pixels from the left. */
export function drawCurve(svg, size, input, [x, mean, lower, upper], value, output) {
  const levels = ticks(output.range, output.is_log, 4).map((tick) => [
    tick,
    tickText(tick, output.is_percent),
  ]);
  const left = 10 + CHARACTER_WIDTH * Math.max(2, ...levels.map(([, text]) => text.length));
  const [right, bottom] = [size.width - MARGIN.right, size.height - MARGIN.bottom];
  const across = (number) =>
    left + (right - left) * shareOf(number, [input.low, input.high], input.is_log);
  const up = (number) =>
    bottom -
    (bottom - MARGIN.top) * Math.min(Math.max(shareOf(number, output.range, output.is_log), 0), 1);
  const known = [...x.keys()].filter((i) => mean[i] !== null);
  const points = (heights) => known.map((i) => `${across(x[i])},${up(heights[i])}`);
  svg.replaceChildren(
    ...levels.flatMap(([tick, text]) => [
      shape("path", { class: "rule", d: `M${left},${up(tick)}H${right}` }),
      shape("text", { x: left - 5, y: up(tick) + 4, "text-anchor": "end" }, text),
    ]),
    ...bottomAxis([input.low, input.high], input, across, size),
    shape("polygon", {
      class: "band",
      points: [...points(upper), ...points(lower).reverse()].join(" "),
    }),
    shape("path", { class: "mark", d: `M${across(value)},${MARGIN.top}V${bottom}` }),
    shape("polyline", { class: "line", points: points(mean).join(" ") }),
  );
  return [left, right];
}

/** The bins within the limits are darker. */
export function drawHistogram(svg, size, [edges, chances], [low, high], output) {
  const range = [edges[0], edges.at(-1)];
  const scale = { ...output, is_log: output.is_log && range[0] > 0 };
  const across = (number) => 14 + (size.width - 28) * shareOf(number, range, scale.is_log);
  const [bottom, tallest] = [size.height - MARGIN.bottom, Math.max(...chances, 1e-9)];
  const bars = chances.map((chance, i) => {
    const middle = (edges[i] + edges[i + 1]) / 2;
    const isWithin =
      (low ?? high) !== null && middle >= (low ?? -Infinity) && middle <= (high ?? Infinity);
    const top = bottom - ((bottom - MARGIN.top) * chance) / tallest;
    return shape("path", {
      class: isWithin ? "bin within" : "bin",
      d: `M${across(edges[i])},${bottom}V${top}H${across(edges[i + 1])}V${bottom}Z`,
    });
  });
  svg.replaceChildren(...bars, ...bottomAxis(range, scale, across, size));
}
