// Buttons, forms and dropped files with an address to post to. Each waits for what was typed.

import { enter, hasDrafts, settled } from "./fields.js";
import { isBehind, noteSaved, refresh, report, revision, setQuery } from "./page.js";
import { post } from "./requests.js";
import { complain, dismiss, tell, tellLater } from "./toasts.js";

const DECIMAL_MARK = (1.5).toLocaleString(navigator.language)[1];
const busy = new WeakSet();

/** Posts a change, and then shows its outcome. Returns whether it was accepted. */
export async function perform(address, content, onAccepted) {
  dismiss("error");
  try {
    const answer = await post(address, content);
    noteSaved(answer);
    onAccepted?.();
    const target = answer.go && new URL(answer.go, location.href);
    if (target && target.pathname + target.search !== location.pathname + location.search) {
      tellLater(answer);
      location.assign(target);
      return true;
    }
    dismiss("news");
    tell(answer);
    await refresh();
    return true;
  } catch (error) {
    report(error);
    if (error.status) await refresh();
    return false;
  }
}

/** A second click on the same control does nothing until the first has ended. */
async function act(control, addressOf, data = new FormData(), onAccepted = null) {
  if (busy.has(control)) return false;
  busy.add(control);
  document.body.classList.add("working");
  data.set("seen", revision());
  data.set("decimal", data.get("decimal") ?? DECIMAL_MARK);
  await settled();
  if (control.matches("#undo, #redo") && isBehind()) await refresh();
  const isDone = Boolean(addressOf()) && (await perform(addressOf(), data, onAccepted));
  document.body.classList.remove("working");
  busy.delete(control);
  return isDone;
}

const press = (button) => act(button, () => button.dataset.post);

function submit(form) {
  const clear = () => {
    if ("onChange" in form.dataset) return;
    form.reset();
    form.closest("details")?.removeAttribute("open");
  };
  act(form, () => form.dataset.post, new FormData(form), clear);
}

async function upload(input, file) {
  if (!file) return;
  if (file.size > document.body.dataset.largest) {
    return complain(new Error("That file is over 2 GB. Use a sample of it, or the command line."));
  }
  const data = new FormData();
  data.set("file", file);
  tell({ message: `Reading ${file.name}…` });
  if (!(await act(input, () => input.dataset.upload, data))) dismiss("news");
  input.value = "";
}

async function copy(button) {
  await navigator.clipboard.writeText(button.previousElementSibling.textContent);
  tell({ message: "Copied." });
}

addEventListener("click", async (event) => {
  const control = event.target.closest("button, a[href]");
  if (!control) return;
  const { dataset } = control;
  if (control.href) {
    if (!hasDrafts() || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    await settled();
    location.assign(control.href);
  } else if (dataset.post || control.matches("#undo, #redo")) {
    if (!dataset.confirm || confirm(dataset.confirm)) press(control);
  } else if (dataset.suggest) {
    enter(document.getElementById(dataset.suggest), control.value);
  } else if ("query" in dataset) {
    setQuery(dataset.query);
  } else if ("copy" in dataset) {
    copy(control).catch(report);
  }
});

addEventListener("submit", (event) => {
  if (!event.target.dataset.post) return;
  event.preventDefault();
  submit(event.target);
});

addEventListener("change", ({ target }) => {
  if (target.dataset.upload) upload(target, target.files[0]);
  else if (target.form && "onChange" in target.form.dataset) submit(target.form);
});

// In a field that is not saved, such as a new rule's, these keys stay the browser's own.
addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  const isOwnText = event.target.matches("input:not([data-field], [type=checkbox], [type=range])");
  if (!(event.ctrlKey || event.metaKey) || event.altKey || !["z", "y"].includes(key) || isOwnText)
    return;
  const button = document.getElementById(key === "z" && !event.shiftKey ? "undo" : "redo");
  if (!button) return;
  event.preventDefault();
  press(button);
});

// Left to the browser, a dropped file would replace the page.
for (const kind of ["dragover", "dragleave", "drop"]) {
  addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", kind === "dragover");
    if (kind !== "drop") return;
    const input = document.querySelector("[data-upload]");
    if (input) upload(input, event.dataTransfer.files[0]);
    else
      complain(
        new Error(
          "Drop a newer version of this table under Data, or another table on the first page.",
        ),
      );
  });
}
