// The what-if page: one point of the space, and everything that follows from it.

import { perform } from "./actions.js";
import { settled } from "./fields.js";
import { InputCard } from "./input_card.js";
import { onEachRendering, refresh, report, revision } from "./page.js";
import { AUTHOR, inProject, oneAtATime, post } from "./requests.js";
import { drawHistogram } from "./sketches.js";
import { dismiss, element, tell } from "./toasts.js";
import { drawCurve, drawMap, drawWhy } from "./what_if_charts.js";

const REST_MS = 250; // curves are drafts, and the slower figures wait, until a drag has paused
const byId = (id) => document.getElementById(id);

const cards = new Map();
let model = null;
let view = null; // the point, the locks and the output, as the server saves them
let wanted = {}; // what the user has asked for since the last request
let range = null; // of the output's axis
let resting = null;
let rendered = {};

const question = (more) => ({ ...view, version: model.version, ...more });
const inputNamed = (name) => model.inputs.find((input) => input.name === name);

/** The model or the space may have changed in another tab. */
function onError(error) {
  report(error);
  if (error.status === 409) refresh();
}

function request(more) {
  wanted = { ...wanted, ...more, changes: { ...wanted.changes, ...more.changes } };
  return update();
}

function move(changes, how) {
  dismiss("error");
  byId("found").replaceChildren();
  request({ changes, is_draft: how === "drag", is_typed: how === "type", saves: how !== "drag" });
}

function changeView(changes) {
  view = { ...view, ...changes };
  layOutCards();
  return request({ saves: true, is_draft: false });
}

function showOutput(output) {
  range = null;
  byId("aim").value = model.outputs[output].aim;
  changeView({ output });
}

const update = oneAtATime(async () => {
  clearTimeout(resting);
  const [asked, askedView] = [question(wanted), view];
  wanted = {};
  const answer = await post(inProject("what-if/point"), asked, {
    keepalive: Boolean(asked.saves),
  }).catch((error) => {
    if (asked.is_typed) request({}); // so that the box shows the value in use
    throw error;
  });
  if (view.point === askedView.point) view = { ...view, point: answer.point };
  if (asked.version !== model.version || asked.output !== view.output) return;
  show(answer, asked);
  tell(answer);
  byId("what-if").dispatchEvent(new Event("drawn"));
  if (asked.is_draft) resting = setTimeout(request, REST_MS, { saves: true });
  else resting = setTimeout(updateSlowly);
  if (asked.saves) refresh();
}, onError);

const updateSlowly = oneAtATime(async () => {
  if (model.inputs.length === 1) return;
  const asked = question();
  const output = model.outputs[asked.output];
  const why = await post(inProject("what-if/why"), asked);
  byId("base").textContent = `What each input adds to the table's average, ${why.base_text}.`;
  drawWhy(byId("why"), why, output);
  if (asked.point !== view.point) return;
  const surface = await post(inProject("what-if/map"), asked);
  drawMap(
    byId("map"),
    surface,
    inputNamed(asked.across),
    inputNamed(asked.up),
    asked.point,
    output,
    (changes) => move(changes, "pick"),
  );
}, onError);

/** The axis only grows, so that curves do not jump during a drag. */
function outputAxis({ prediction, curves }) {
  const output = model.outputs[view.output];
  const [to, from] = output.is_log ? [Math.log, Math.exp] : [Number, Number];
  const shown = [
    ...output.span,
    ...prediction,
    ...Object.values(curves).flatMap((curve) => curve[1]),
  ];
  const known = shown
    .filter((value) => value !== null)
    .map(to)
    .filter(Number.isFinite);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const room = (high - low || 1) / 20;
  range = [
    low < (range?.[0] ?? Infinity) ? low - room : range[0],
    high > (range?.[1] ?? -Infinity) ? high + room : range[1],
  ];
  return { ...output, range: range.map(from) };
}

function show(answer, asked) {
  const output = outputAxis(answer);
  const histogram = byId("histogram");
  histogram.toggleAttribute("hidden", !answer.histogram);
  const size = { width: histogram.clientWidth, height: histogram.clientHeight };
  for (const card of cards.values()) card.measure();
  for (const [name, curve] of Object.entries(answer.curves)) {
    const isBeingDragged =
      (asked.is_draft && name in asked.changes) || name in (wanted.changes ?? {});
    cards.get(name)?.show(curve, answer.point[name], answer.texts[name], output, isBeingDragged);
  }
  byId("predicted-name").textContent = output.title;
  byId("predicted").textContent = answer.headline[0];
  byId("interval").textContent = `90% interval: ${answer.headline[1]}`;
  byId("caution").textContent = answer.cautions.join(" ") || "Within the data.";
  byId("caution").classList.toggle("warn", answer.cautions.length > 0);
  if (byId("chance")) byId("chance").value = answer.chance ?? "–";
  if (answer.histogram) drawHistogram(histogram, size, answer.histogram, answer.limits, output);
  for (const [place, bands] of (answer.target_curves ?? []).entries()) {
    drawCurve(byId(`target-curve-${place}`), model.curves[place], bands, view.output, showOutput);
  }
  byId("others").replaceChildren(
    ...answer.others.map(([title, mean, interval]) =>
      element(
        "tr",
        {},
        element("th", {}, title),
        element("td", {}, element("b", {}, mean), ` (${interval})`),
      ),
    ),
  );
}

function layOutCards() {
  for (const [name, { card }] of cards) {
    if (view.shown.includes(name)) continue;
    card.remove();
    cards.delete(name);
  }
  for (const name of view.shown) {
    if (!cards.has(name)) {
      const set = (value, how) => move({ [name]: value }, how);
      const lock = (isLocked) =>
        changeView({
          locked: [...view.locked.filter((x) => x !== name), ...(isLocked ? [name] : [])],
        });
      cards.set(name, new InputCard(inputNamed(name), { set, lock }));
      byId("input-cards").append(cards.get(name).card);
    }
    cards.get(name).showLock(view.locked.includes(name));
  }
}

/** Takes up the saved view, unless this page saved it and may since have moved on. */
function catchUp() {
  const page = byId("what-if");
  if (!page) return;
  const now = { page, revision: revision(), ...page.dataset };
  const isNewModel = now.page !== rendered.page || now.model !== rendered.model;
  const isNewView =
    now.viewAuthor !== AUTHOR &&
    (now.view !== rendered.view || now.viewAuthor !== rendered.viewAuthor);
  if (isNewModel) {
    model = JSON.parse(now.model);
    cards.clear();
    byId("input-cards").replaceChildren();
  }
  if (isNewModel || isNewView) {
    [view, wanted, range] = [JSON.parse(now.view), {}, null];
    byId("aim").value = model.outputs[view.output].aim;
    byId("found").replaceChildren();
    layOutCards();
  }
  if (isNewModel || isNewView || now.revision !== rendered.revision || byId("chance")?.value === "")
    update();
  rendered = now;
}

async function optimise(button) {
  [button.disabled, button.textContent] = [true, "Looking…"];
  dismiss("error");
  try {
    await settled();
    await update();
    const aim = { aim: byId("aim").value, value: byId("aim-value").value };
    const { point, moves, misses } = await post(inProject("what-if/optimise"), question(aim));
    await changeView({ point });
    const moved = moves.map(([title, from, to]) =>
      element("li", {}, `${title}: ${from} → `, element("b", {}, to)),
    );
    byId("found").replaceChildren(
      ...misses.map((text) => element("p", { className: "state warn" }, text)),
      moved.length ? element("ul", {}, ...moved) : element("p", {}, "No input needed to change."),
    );
  } catch (error) {
    onError(error);
  }
  [button.disabled, button.textContent] = [false, "Find it"];
  button.focus();
}

addEventListener("change", ({ target: { id, value } }) => {
  if (id === "output") {
    showOutput(Number(value));
  } else if (id === "across" || id === "up") {
    const other = id === "up" ? "across" : "up";
    changeView({ [id]: value, [other]: view[other] === value ? view[id] : view[other] });
  } else if (id === "another" && !view.shown.includes(value)) {
    changeView({ shown: [value, ...view.shown.slice(0, -1)] });
  }
});

addEventListener("submit", (event) => {
  if (event.target.id !== "optimise") return;
  event.preventDefault();
  optimise(event.target.querySelector(".primary"));
});

addEventListener("click", async ({ target }) => {
  if (target.id !== "to-batch") return;
  await update();
  perform(inProject("what-if/batch"), question());
});

// The end of a drag is saved at once, in case the user leaves the page.
for (const kind of ["pointerup", "keyup"]) {
  addEventListener(
    kind,
    ({ target }) =>
      target.matches?.(".curve, .curve *, [type=range]") &&
      request({ saves: true, is_draft: false }),
  );
}
addEventListener("resize", () => model && update());
onEachRendering(catchUp);
