// Short messages in a corner of the page. Each kind replaces the last of its kind.

const SHOWN_MS = 9000;
const toasts = document.getElementById("toasts");

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const dismiss = (kind) => toasts.querySelector(`.${kind}`)?.remove();

function show(kind, text, ...controls) {
  dismiss(kind);
  const close = element(
    "button",
    { className: "icon", ariaLabel: "Close", onclick: () => toast.remove() },
    "×",
  );
  const toast = element(
    "div",
    { className: `toast ${kind}` },
    element("p", {}, text),
    ...controls,
    close,
  );
  toasts.append(toast);
  return toast;
}

/** `undo` is the address that takes the change back. */
export function tell({ message, undo }) {
  if (!message) return;
  const button = element("button", { className: "link" }, "Undo");
  button.dataset.post = undo;
  const toast = show("news", message, ...(undo ? [button] : []));
  setTimeout(() => toast.remove(), SHOWN_MS + 50 * message.length);
}

export function complain(error, kind = "error") {
  const links = (error.links ?? []).map(([label, href]) => element("a", { href }, label));
  show(kind, error.message, ...links).role = "alert";
}

/** For the page that comes next. */
export const tellLater = (answer) => sessionStorage.setItem("toast", JSON.stringify(answer));

tell(JSON.parse(sessionStorage.getItem("toast") ?? "{}"));
sessionStorage.removeItem("toast");
