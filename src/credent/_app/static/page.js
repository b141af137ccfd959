// Keeps the page equal to the saved state: after its own changes, a job's, or another tab's.

import { morph } from "./morph.js";
import { ask, inProject, OfflineError, oneAtATime } from "./requests.js";
import { complain, dismiss } from "./toasts.js";

const POLL_MS = 1500;
const BUSY_POLL_MS = 300; // while a job runs
const SLOW_MS = 500; // for a rendering
const page = document.getElementById("page");

/** The revision that the page shows. */
export const revision = () => Number(page.dataset.revision ?? 0);

const OPENED_AT = revision();
let latestSaved = 0;
let polling = null;
let waiting = null;
let refreshMs = 0;

export function noteSaved(answer) {
  latestSaved = Math.max(latestSaved, answer.revision ?? 0);
}

export const isBehind = () => revision() < latestSaved;

export const report = (error) =>
  complain(error, error instanceof OfflineError ? "offline" : "error");

export const refresh = oneAtATime(async () => {
  clearTimeout(waiting);
  waiting = null;
  const start = performance.now();
  const address = location.pathname + location.search;
  const response = await ask(address, { headers: { "X-Opened-At": OPENED_AT } });
  const fresh = new DOMParser()
    .parseFromString(await response.text(), "text/html")
    .getElementById("page");
  // It would put back the text from before a change that has been saved meanwhile.
  if (Number(fresh.dataset.revision) < latestSaved) return void refresh();
  morph(page, fresh);
  refreshMs = performance.now() - start;
  page.dispatchEvent(new Event("refreshed"));
  schedulePoll();
}, report);

/** A long table takes a while to read, so that waits for as long a pause in the typing. */
export function refreshAfterPause() {
  clearTimeout(waiting);
  waiting = setTimeout(refresh, refreshMs < SLOW_MS ? 0 : Math.min(refreshMs, POLL_MS));
}

/** Calls `draw` now, and again whenever the page has been refreshed. */
export function onEachRendering(draw) {
  page.addEventListener("refreshed", draw);
  draw();
}

/** Calls `draw` for each element with that data attribute, and again when its data change. */
export function whenDataChange(attribute, draw) {
  const drawn = new WeakMap();
  onEachRendering(() => {
    for (const element of document.querySelectorAll(`[data-${attribute}]`)) {
      const data = element.dataset[attribute] + page.dataset.decimal;
      if (drawn.get(element) !== data) draw(element, JSON.parse(element.dataset[attribute]));
      drawn.set(element, data);
    }
  });
}

/** What is chosen on a plot goes into the address, so that Reload and Back keep it. */
export function setQuery(query) {
  history.replaceState(null, "", `${location.pathname}?${new URLSearchParams(query)}`);
  return refresh();
}

async function poll() {
  try {
    const response = await ask(inProject("state"));
    const state = response.ok ? await response.json() : { shares: {} };
    dismiss("offline");
    for (const bar of document.querySelectorAll("progress[data-job]")) {
      if (state.shares[bar.dataset.job]) bar.value = state.shares[bar.dataset.job];
    }
    if (state.stamp !== page.dataset.stamp && !waiting) await refresh();
  } catch {
    if (!document.querySelector(".toast.offline")) report(new OfflineError());
  }
  schedulePoll();
}

function schedulePoll() {
  clearTimeout(polling);
  if (!page.dataset.project || document.hidden) return;
  polling = setTimeout(poll, document.querySelector(".job") ? BUSY_POLL_MS : POLL_MS);
}

function catchUp() {
  if (document.hidden) return;
  if (page.dataset.project) poll();
  else refresh();
}

function focusTarget() {
  const target = document.getElementById(location.hash.slice(1));
  target?.closest("details")?.setAttribute("open", "");
  target?.scrollIntoView({ block: "center", inline: "center" });
  target?.focus();
}

const fetched = new WeakSet();
onEachRendering(() => {
  for (const part of document.querySelectorAll("[data-fetch]")) {
    if (fetched.has(part)) continue;
    fetched.add(part);
    ask(part.dataset.fetch).then(async (response) => {
      part.innerHTML = response.ok ? await response.text() : "This could not be worked out.";
    }, report);
  }
});

document.addEventListener("visibilitychange", catchUp);
addEventListener("pageshow", ({ persisted }) => persisted && catchUp());
addEventListener("hashchange", focusTarget);
document.body.inert = false;
focusTarget();
schedulePoll();
