// One input of the what-if page: its curve or its levels, its controls, and its lock.

import { roundValueAt, shareOf } from "./numbers.js";
import { drawCurve } from "./sketches.js";
import { element } from "./toasts.js";

const SLIDER_STEPS = 200;
const LEVELS_DRAWN = 20; // as on the server

export class InputCard {
  /** `on.set(value, how)` and `on.lock(isLocked)` hear what the user does. `how` is "drag", "type" or "pick". */
  constructor(input, on) {
    this.input = input;
    this.on = on;
    this.card = document.getElementById("input-card").content.firstElementChild.cloneNode(true);
    [this.lock, this.slider, this.box] = this.card.querySelectorAll("input");
    [this.curve, this.levels, this.list] = [".curve", ".levels", "select"].map((x) =>
      this.card.querySelector(x),
    );
    this.card.dataset.name = input.name;
    this.card.querySelector("h2").textContent = input.title;
    this.lock.ariaLabel = `Lock ${input.title}`;
    this.lock.onchange = () => on.lock(this.lock.checked);
    if (input.levels.length) this.#wireLevels();
    else this.#wireRange();
  }

  #wireLevels() {
    const { input, list } = this;
    for (const unused of [this.curve, this.slider, this.box]) unused.remove();
    this.card.classList.toggle("tall-card", input.levels.length > 7);
    if (input.levels.length <= LEVELS_DRAWN) return list.parentElement.remove();
    list.ariaLabel = input.title;
    list.append(...input.levels.map((label, place) => new Option(label, place)));
    list.onchange = () => this.on.set(Number(list.value), "pick");
  }

  #wireRange() {
    const { input, slider, box, curve } = this;
    for (const unused of [this.levels, this.list]) unused.remove();
    const max =
      Math.min(SLIDER_STEPS, input.n_steps && !input.is_log ? input.n_steps - 1 : Infinity) || 1;
    Object.assign(slider, { min: 0, max, step: 1, ariaLabel: input.title });
    box.ariaLabel = `Value of ${input.title}`;
    slider.oninput = () => this.on.set(this.#valueAt(slider.value / max), "drag");
    box.onchange = () => {
      this.hasSubmitted = true;
      this.on.set(box.value, "type");
    };
    // A finger on a curve is scrolling the page. It has the slider.
    const drag = ({ clientX, buttons }) => {
      const [left, right] = this.ends;
      const share = (clientX - curve.getBoundingClientRect().left - left) / (right - left);
      if (buttons === 1) this.on.set(this.#valueAt(Math.min(Math.max(share, 0), 1)), "drag");
    };
    curve.onpointerdown = (event) => {
      if (event.pointerType === "touch" || this.lock.checked || !this.ends) return;
      curve.setPointerCapture(event.pointerId);
      drag(event);
    };
    curve.onpointermove = (event) =>
      event.pointerType !== "touch" && curve.hasPointerCapture(event.pointerId) && drag(event);
  }

  #valueAt(share) {
    return roundValueAt(share, [this.input.low, this.input.high], this.input.is_log);
  }

  /** Reading sizes between drawings would make the browser lay out the page each time. */
  measure() {
    this.size = { width: this.curve.clientWidth, height: this.curve.clientHeight };
  }

  showLock(isLocked) {
    this.lock.checked = isLocked;
    for (const control of [
      this.slider,
      this.box,
      this.list,
      ...this.levels.querySelectorAll("button"),
    ])
      control.disabled = isLocked;
  }

  /** `text` is the value as the box shows it, or else the prediction for each level. */
  show(curve, value, text, output, isBeingDragged) {
    const { input, slider, box } = this;
    if (input.levels.length) return this.#showLevels(curve, value, text, output);
    const isBeingTyped =
      document.activeElement === box && box.value !== this.text && !this.hasSubmitted;
    if (!isBeingTyped) box.value = text;
    [this.text, slider.ariaValueText, this.hasSubmitted] = [text, text, false];
    if (!isBeingDragged)
      slider.value = slider.max * shareOf(value, [input.low, input.high], input.is_log);
    this.ends = drawCurve(this.curve, this.size, input, curve, value, output);
  }

  #showLevels([places, means, lowers, uppers], value, texts, output) {
    const along = (number) =>
      100 * Math.min(Math.max(shareOf(number, output.range, output.is_log), 0), 1);
    if (this.places !== String(places)) {
      this.places = String(places);
      this.rows = places.map((place) => {
        const label = this.input.levels[place];
        const track = element("span", { className: "track" }, element("i"), element("b"));
        const onclick = () => this.on.set(place, "pick");
        return element(
          "button",
          { title: label, onclick, disabled: this.lock.checked },
          element("span", {}, label),
          track,
          element("small"),
        );
      });
      this.levels.replaceChildren(...this.rows);
    }
    this.rows.forEach((row, i) => {
      const [band, dot] = row.children[1].children;
      row.lastChild.textContent = texts[i];
      row.ariaPressed = String(places[i] === value);
      Object.assign(band.style, {
        left: `${along(lowers[i])}%`,
        right: `${100 - along(uppers[i])}%`,
      });
      dot.style.left = `${along(means[i])}%`;
    });
    this.list.value = value;
  }
}
