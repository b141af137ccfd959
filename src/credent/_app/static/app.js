// What all pages do: live forms, dropped files, jobs and copying.

import { ask, oneAtATime, pendingSaves, showError } from "./requests.js";

const all = (selector) => document.querySelectorAll(selector);

// A form is saved on each change, and the parts of the page that follow from it are replaced.
for (const form of all("form[data-live]")) {
  let reloads = false;
  let saving = null;
  const save = oneAtATime(async () => {
    const body = new URLSearchParams(new FormData(form));
    const text = await (await ask(form.action, { method: "POST", body })).text();
    if (reloads) return location.reload();
    const page = new DOMParser().parseFromString(text, "text/html");
    for (const part of all("[data-refresh]")) {
      const fresh = page.getElementById(part.id);
      if (fresh && fresh.innerHTML !== part.innerHTML) part.innerHTML = fresh.innerHTML;
    }
    const error = document.getElementById("error");
    showError(error.getBoundingClientRect().top < 0 ? error.textContent.trim() : null);
  });
  form.addEventListener("change", ({ target }) => {
    reloads ||= Boolean(target.closest("[data-reload]"));
    saving = save();
  });
  pendingSaves.push(() => saving);
}

// An earlier save must not land after the button's own request.
for (const form of all("form[data-live], form#discard")) {
  let isSaved = false;
  form.addEventListener("submit", async (event) => {
    if (isSaved) return void (isSaved = false);
    event.preventDefault();
    await Promise.all(pendingSaves.map((saver) => saver()));
    isSaved = true;
    setTimeout(() => form.requestSubmit(event.submitter));
  });
}

// A file that is dropped anywhere else would replace the page.
const drop = document.querySelector("[data-drop]");
for (const kind of ["dragover", "dragleave", "drop"]) {
  addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", kind === "dragover");
    if (kind !== "drop") return;
    if (!drop) return showError("To open another table, drop it on the first page.");
    drop.files = event.dataTransfer.files;
    drop.dispatchEvent(new Event("change"));
  });
}
drop?.addEventListener("change", () => {
  const [file] = drop.files;
  if (!file) return;
  if (file.size > document.body.dataset.largest) return showError(document.body.dataset.tooLarge);
  drop.nextElementSibling.textContent = `Reading ${file.name}…`;
  drop.form.submit();
});

for (const job of all("[data-job]")) follow(job).catch((error) => showError(error.message));

async function follow(job) {
  for (;;) {
    const { is_over: isOver, share } = await (await ask(job.dataset.job)).json();
    if (isOver) break;
    if (share) job.querySelector("progress").value = share;
  }
  await Promise.all(pendingSaves.map((saver) => saver()));
  location.replace(location.pathname);
}

for (const part of all("[data-fetch]")) {
  ask(part.dataset.fetch).then(
    async (response) => (part.innerHTML = await response.text()),
    (error) => (part.textContent = error.message),
  );
}

addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  await navigator.clipboard.writeText(target.previousElementSibling.textContent);
  target.textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy"), 1500);
});
