// The what-if page: one design point, and everything that follows from it.

import { figure, percent } from "./charts.js";
import { oneAtATime, post, showError } from "./requests.js";
import { CURVE_MARGIN, drawCurve, drawDistribution, drawMap, drawWhy } from "./what_if_charts.js";

const REST_MS = 250; // curves are drafts, and the slower figures wait, until a drag has paused
const SLIDER_STEPS = 200;
const byId = (id) => document.getElementById(id);
const page = byId("what-if");
const model = JSON.parse(page.dataset.model);
const inputs = new Map(model.ranges.map((input) => [input.name, input]));
const cards = new Map();
const locked = new Set();
let point = { ...model.point };
let moved = [];
let version = 0;
let range = null;
let resting = null;

const numberIn = (id) => (Number.isFinite(byId(id).valueAsNumber) ? byId(id).valueAsNumber : null);
const question = (more) => ({ point, locked: [...locked], output: Number(byId("output").value), ...more });

function output(index) {
  const [low, high] = model.spans[index];
  range ??= [low - (high - low || 1) / 20, high + (high - low || 1) / 20];
  return { index, range, title: model.titles[index], names: model.outputs, format: model.is_of_classes ? ".0%" : "" };
}

function change(values, names = Object.keys(values)) {
  [point, moved] = [{ ...point, ...values }, names];
  version += 1;
  update();
}

const set = (name, value) => change({ [name]: value });

const update = oneAtATime(async () => {
  clearTimeout(resting);
  const [asked, askedVersion] = [question({ moved, shown: [...cards.keys()], limit: numberIn("limit") }), version];
  const answer = await post("what-if/curves", asked);
  if (askedVersion === version) [point, moved] = [answer.point, []];
  const shown = output(asked.output);
  // The scale only grows, so that curves do not jump during a drag.
  const ends = [answer.prediction.lower, answer.prediction.upper, ...Object.values(answer.curves).flatMap((x) => x[1])];
  const known = ends.filter((end) => end !== null);
  const [low, high, room] = [Math.min(...known), Math.max(...known), (range[1] - range[0]) / 10];
  range = shown.range = [low < range[0] ? low - room : range[0], high > range[1] ? high + room : range[1]];
  for (const [name, curve] of Object.entries(answer.curves)) cards.get(name)?.show(curve, shown);
  showPrediction(answer, shown, asked.limit);
  showError(null);
  page.dispatchEvent(new Event("drawn"));
  resting = asked.moved.length ? setTimeout(update, REST_MS) : setTimeout(updateSlowly);
});

const updateSlowly = oneAtATime(async () => {
  const asked = question({ across: byId("across")?.value, up: byId("up")?.value });
  const why = await post("what-if/why", asked);
  const base = (model.is_of_classes ? percent : figure)(why.base);
  byId("base").textContent = `What each input adds to the table's average, ${base}.`;
  drawWhy(byId("why"), why, output(asked.output));
  if (!asked.across || asked.point !== point) return;
  const [map, across, up] = [byId("map"), inputs.get(asked.across), inputs.get(asked.up)];
  await drawMap(map, await post("what-if/map", asked), across, up, asked.point, output(asked.output));
  map.removeAllListeners("plotly_click");
  map.on("plotly_click", ({ points: [{ x, y }] }) => change({ [across.name]: x, [up.name]: y }));
});

function showPrediction({ prediction, beyond, is_far: isFar, above, command, python, point }, shown, limit) {
  const style = model.is_of_classes ? percent : figure;
  byId("predicted-name").textContent = shown.title;
  byId("predicted").textContent = style(prediction.mean);
  byId("interval").textContent = `90%: ${style(prediction.lower)} to ${style(prediction.upper)}`;
  byId("extrapolation").classList.toggle("warn", isFar || beyond.length > 0);
  byId("extrapolation").textContent = beyond.length
    ? `Outside the data: ${beyond.join(", ")}. Take care.`
    : isFar ? "Outside the data: no row is like this. Take care." : "Within the data.";
  const isAbove = byId("side").value === "above";
  byId("chance").value = above === null ? "" : percent(isAbove ? above : 1 - above);
  drawDistribution(byId("distribution"), prediction, shown, limit, (x) => x > limit === isAbove);
  byId("words").textContent = command;
  byId("python").textContent = python;
  byId("point").value = JSON.stringify(point);
}

function addCard(name) {
  const input = inputs.get(name);
  const card = byId("input-card").content.firstElementChild.cloneNode(true);
  const [lock, slider, box] = card.querySelectorAll("input");
  const [heading, plot, list] = ["h2", ".plot", "select"].map((x) => card.querySelector(x));
  let grid = [input.low, input.high];
  const at = (share) => {
    if (input.levels.length) return grid[Math.min(Math.floor(share * grid.length), grid.length - 1)];
    const [low, high] = [grid[0], grid.at(-1)];
    const isLog = input.is_log && low > 0;
    const value = isLog ? low * (high / low) ** share : low + share * (high - low);
    const digits = 3 + Math.max(0, Math.floor(Math.log10(Math.abs(value) / (isLog ? value : high - low) || 1)) + 1);
    return Math.min(Math.max(Number(value.toPrecision(Math.min(digits, 15))), low), high);
  };
  const shareOf = (value) => {
    const scale = input.is_log && grid[0] > 0 ? Math.log : Number;
    return (scale(value) - scale(grid[0])) / (scale(grid.at(-1)) - scale(grid[0]));
  };
  const drag = ({ clientX, buttons }) => {
    const { left, width } = plot.getBoundingClientRect();
    const share = (clientX - left - CURVE_MARGIN.l) / (width - CURVE_MARGIN.l - CURVE_MARGIN.r);
    if (buttons === 1) set(name, at(Math.min(Math.max(share, 0), 1)));
  };

  heading.textContent = slider.ariaLabel = list.ariaLabel = name;
  [lock.ariaLabel, box.ariaLabel, lock.checked] = [`Lock ${name}`, `Value of ${name}`, locked.has(name)];
  Object.assign(slider, { min: 0, max: SLIDER_STEPS, step: 1 });
  list.append(...input.levels.map((label, position) => new Option(label, position)));
  for (const unused of input.levels.length ? [slider, box] : [list]) unused.remove();
  lock.onchange = () => (locked[lock.checked ? "add" : "delete"](name), update());
  slider.oninput = () => set(name, at(slider.value / SLIDER_STEPS));
  box.onchange = () => set(name, Number.isFinite(box.valueAsNumber) ? box.valueAsNumber : point[name]);
  list.onchange = () => set(name, Number(list.value));
  plot.onpointerdown = (event) => (plot.setPointerCapture(event.pointerId), drag(event));
  plot.onpointermove = (event) => plot.hasPointerCapture(event.pointerId) && drag(event);

  const show = (curve, shown) => {
    const value = point[name];
    [grid, list.value, slider.ariaValueText] = [curve[0], value, String(value)];
    if (document.activeElement !== box) box.value = Number(value.toPrecision(6));
    if (!moved.includes(name)) slider.value = SLIDER_STEPS * shareOf(value);
    drawCurve(plot, input, curve, value, shown);
  };
  cards.set(name, { card, show });
  byId("input-cards").append(card);
}

model.shown.forEach(addCard);
byId("output").onchange = () => ((range = null), update());
byId("limit").oninput = byId("side").onchange = update;
byId("reset").onclick = () => ((range = null), change(model.point, []));
for (const id of ["across", "up"]) byId(id)?.addEventListener("change", updateSlowly);
byId("another")?.addEventListener("change", ({ target: { value: name } }) => {
  if (cards.has(name)) return;
  const weakest = model.ranked.findLast((each) => cards.has(each));
  cards.get(weakest).card.remove();
  cards.delete(weakest);
  addCard(name);
  update();
});
byId("optimise").onsubmit = async (event) => {
  event.preventDefault();
  const button = event.target.querySelector(".primary");
  const aim = byId("aim").value === "value" ? numberIn("aim-value") : byId("aim").value;
  [button.disabled, button.textContent] = [true, "Looking…"];
  await post("what-if/optimise", question({ aim })).then((found) => change(found.point, []), (error) => showError(error.message));
  [button.disabled, button.textContent] = [false, "Find it"];
  button.focus();
};
update();
