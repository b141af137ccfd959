// A control with `data-field` saves itself. Until the server has acknowledged it, it is held.

import { held } from "./morph.js";
import { noteSaved, refreshAfterPause, report, revision } from "./page.js";
import { inProject, newId, OfflineError, post } from "./requests.js";
import { dismiss, tell } from "./toasts.js";

const PAUSE_MS = 350; // in typing, after which a cell is saved and checked
const RETRY_MS = 1500;

/** By control: the revision and the text that it showed when the user began, and what was sent. */
const drafts = new Map();
const queue = [];
let sending = null;
let isOffline = false;

const isField = (target) => target.dataset?.field !== undefined;

function textOf(control) {
  if (control.type !== "checkbox") return control.value;
  return control.checked !== "inverted" in control.dataset ? "yes" : "";
}

function draftOf(control) {
  if (!drafts.has(control)) {
    drafts.set(control, { seen: revision(), gesture: newId(), original: control.defaultValue });
    held.add(control);
  }
  return drafts.get(control);
}

function showStatus() {
  const status = document.getElementById("saving");
  if (!status) return;
  const hasDoubt = document.querySelector("[aria-invalid]");
  status.textContent = isOffline
    ? "Not saved"
    : drafts.size && isUnsaved()
      ? "Saving…"
      : hasDoubt
        ? "Saved, with a question"
        : "Saved";
  status.className = isOffline || hasDoubt ? "warn" : "";
}

const isUnsaved = () =>
  queue.length > 0 || [...drafts].some(([control, draft]) => draft.sent !== textOf(control));

/** `isFinal`: the user has finished, so the control may show the text as it was read. */
function save(control, isFinal) {
  const draft = drafts.get(control);
  if (!draft || (draft.isFinal && draft.sent === textOf(control))) return;
  clearTimeout(draft.timer);
  const [kind, id, field] = control.dataset.field.split(" ");
  Object.assign(draft, { sent: textOf(control), isFinal });
  const edit = {
    kind,
    id: Number(id),
    field,
    text: draft.sent,
    seen: draft.seen,
    gesture: draft.gesture,
  };
  queue.push({ control, edit, isFinal });
  sending ??= sendAll();
}

function release(control) {
  clearTimeout(drafts.get(control)?.timer);
  drafts.delete(control);
  held.delete(control);
}

async function sendAll() {
  while (queue.length) {
    const { control, edit, isFinal } = queue[0];
    try {
      const answer = await post(inProject("edit"), edit, { keepalive: true });
      noteSaved(answer);
      tell(answer);
      if (answer.problem) control.ariaInvalid = "true";
      else control.removeAttribute("aria-invalid");
      if (isFinal && textOf(control) === edit.text && drafts.get(control)?.isFinal)
        release(control);
      control.dispatchEvent(new Event("saved", { bubbles: true }));
    } catch (error) {
      isOffline = error instanceof OfflineError;
      if (isOffline) {
        showStatus();
        await new Promise((done) => setTimeout(done, RETRY_MS));
        continue;
      }
      report(error);
      release(control);
    }
    isOffline = false;
    queue.shift();
  }
  sending = null;
  showStatus();
  refreshAfterPause();
}

/** Resolves once everything that was typed is saved or refused. */
export async function settled() {
  for (const control of drafts.keys()) save(control, true);
  while (sending) await sending;
}

export const hasDrafts = () => drafts.size > 0;

export function enter(control, text) {
  draftOf(control);
  control.value = text;
  save(control, true);
}

addEventListener("input", ({ target }) => {
  if (!isField(target)) return;
  const draft = draftOf(target);
  draft.isFinal = false;
  dismiss("error");
  clearTimeout(draft.timer);
  if (target.matches(".cell")) draft.timer = setTimeout(save, PAUSE_MS, target, false);
  showStatus();
});

for (const kind of ["change", "focusout"])
  addEventListener(kind, ({ target }) => save(target, true));

addEventListener("keydown", ({ target, key }) => {
  if (key === "Enter") save(target, true);
  if (key === "Escape" && drafts.has(target) && target.type === "text")
    enter(target, drafts.get(target).original);
});

document.getElementById("page").addEventListener("refreshed", () => {
  if (document.getElementById("saving")?.textContent) showStatus();
});

// The browser finishes a request that is under way, but the rest of a queue would be lost.
addEventListener("beforeunload", (event) => {
  settled();
  if (isOffline || queue.length > 1) event.preventDefault();
});
document.addEventListener("visibilitychange", () => document.hidden && settled());
