// Makes the page equal to a newer rendering of itself, and leaves focus, scrolling and typing alone.

/** Controls whose text the user is still entering, or that is not yet saved. */
export const held = new WeakSet();

const keyOf = (node) => node.id || `${node.nodeName}.${node.classList?.[0] ?? ""}`;

export function morph(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  // A script fills such an element, from its data.
  if ("keep" in node.dataset) return void Object.assign(node.dataset, fresh.dataset);
  const isDerived = ("field" in node.dataset || "derived" in node.dataset) && !held.has(node);
  const [value, checked] = [
    isDerived ? fresh.value : node.value,
    isDerived ? fresh.checked : node.checked,
  ];
  copyAttributes(node, fresh);
  morphChildren(node, fresh);
  if (node.matches("[type=checkbox]")) node.checked = checked;
  else if ((isDerived || held.has(node)) && node.value !== value) node.value = value;
}

function copyAttributes(node, fresh) {
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
}

/** No node is ever moved, since that would take the focus from it. */
function morphChildren(parent, fresh) {
  const wanted = [...fresh.childNodes];
  const surplus = new Map();
  const count = (node, change) =>
    surplus.set(keyOf(node), (surplus.get(keyOf(node)) ?? 0) + change);
  for (const node of parent.childNodes) count(node, 1);
  for (const node of wanted) count(node, -1);
  let next = parent.firstChild;
  const drop = () => {
    const dropped = next;
    next = next.nextSibling;
    count(dropped, -1);
    dropped.remove();
  };
  for (const node of wanted) {
    const isInTheWay = () => next.nodeType !== Node.ELEMENT_NODE || surplus.get(keyOf(next)) > 0;
    while (next && keyOf(next) !== keyOf(node) && isInTheWay()) drop();
    if (next && keyOf(next) === keyOf(node)) {
      morph(next, node);
      next = next.nextSibling;
    } else {
      count(node, 1);
      parent.insertBefore(node, next);
    }
  }
  while (next) drop();
}
