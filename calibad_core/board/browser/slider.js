// A native range input, which brings keyboard and touch with it, beside a typed value.

import { changed, element, formatNumber, setText } from "./dom.js";

const STOPS = 200;
const KEY_PAUSE_MS = 300;
let made = 0;

export class Slider {
  held = false;
  refusal = "";

  constructor(spec, /** @type {Channel} */ channel) {
    this.channel = channel;
    this.slot = `value:${spec.name}`;
    const id = `live-slider-${++made}`;
    const release = () => this.release();
    this.range = element("input", {
      id,
      type: "range",
      min: 0,
      "aria-describedby": `${id}-help`,
      onpointerdown: () => (this.pointerDown = true),
      oninput: () => this.slide(),
      onpointerup: release,
      onpointercancel: () => (this.pointerDown = false),
      ontouchend: release,
      ontouchcancel: release,
      onblur: release,
    });
    this.typed = element("input", {
      type: "text",
      inputmode: "decimal",
      onfocus: () => this.typed.select(),
      oninput: () => (this.typing = true),
      onchange: () => this.enter(),
      onblur: () => (this.typing = false),
    });
    this.label = element("label", { for: id });
    this.help = element("small", { id: `${id}-help`, "aria-live": "polite" });
    this.node = element("div", { class: "live-slider" });
    this.reading = element("small", { class: "live-reading" });
    const words = element("div", { class: "live-help" }, this.help, this.reading);
    this.node.append(this.label, this.typed, this.range, words);
  }

  /** Takes Python's value, unless the person has moved on since. */
  follow(spec, value) {
    const isIdle = !this.held && !this.channel.waitingOn(this.slot);
    if (!changed(this, "spec", spec) && (!isIdle || value === this.value)) return;
    this.spec = spec;
    this.stops = spec.step && !spec.log ? Math.round((spec.high - spec.low) / spec.step) : STOPS;
    this.range.max = String(this.stops);
    this.typed.setAttribute("aria-label", `${spec.label}, typed value`);
    this.range.setAttribute("aria-label", spec.label);
    this.node.classList.toggle("idle", spec.idle);
    setText(this.label, spec.label);
    this.explain(this.refusal);
    setText(this.reading, spec.reading);
    if (isIdle) this.show(value);
  }

  show(value) {
    const { low, high, log, percent } = this.spec;
    const scale = log ? Math.log : Number;
    const share = (scale(value) - scale(low)) / (scale(high) - scale(low));
    // Leave the thumb on its stop if that gave this value: rounding could trap the arrow keys.
    if (value !== this.valueAtThumb()) this.range.value = String(Math.round(share * this.stops));
    this.value = value;
    this.range.style.setProperty("--filled", `${(100 * this.range.valueAsNumber) / this.stops}%`);
    this.range.setAttribute("aria-valuetext", formatNumber(value, percent));
    if (!this.typing) this.typed.value = formatNumber(value, percent);
    this.typed.classList.toggle("long", this.typed.value.length > 6);
  }

  valueAtThumb() {
    const { low, high, log } = this.spec;
    const share = this.range.valueAsNumber / this.stops;
    if (log) return this.allowed(Number((low * (high / low) ** share).toPrecision(3)));
    const unit = 10 ** Math.floor(Math.log10((high - low) / this.stops));
    const value = low + share * (high - low);
    return this.allowed(this.spec.step ? value : Math.round(value / unit) * unit);
  }

  allowed(value) {
    const { low, high, step } = this.spec;
    const stepped = step ? low + Math.round((value - low) / step) * step : value;
    return Math.min(high, Math.max(low, Number(stepped.toPrecision(12))));
  }

  slide() {
    this.held = true;
    this.report(this.valueAtThumb());
    // Keys and screen readers have no release, so a pause stands in for one.
    clearTimeout(this.pause);
    if (!this.pointerDown) this.pause = setTimeout(() => this.release(), KEY_PAUSE_MS);
  }

  release() {
    this.pointerDown = false;
    if (!this.held) return;
    this.held = false;
    this.report(this.value);
  }

  enter() {
    this.typing = false;
    const text = this.typed.value.replace("%", "").replace("−", "-").trim();
    // A comma is a decimal mark, except in the likes of 10,000.
    const grouped = /^[1-9]\d{0,2}(,\d{3})+$/.test(text) && this.spec.high >= 1000;
    const number = Number(text.replaceAll(",", grouped ? "" : "."));
    const { low, high, percent } = this.spec;
    const value = percent ? number / 100 : number;
    const shown = (each) => formatNumber(each, percent);
    // An end may be typed as it is shown, which is rounded.
    const isInRange = (value >= low && value <= high) || [low, high].map(shown).includes(shown(value));
    if (text && isInRange) return this.report(this.allowed(value));
    this.explain(text && `Type from ${shown(low)} to ${shown(high)}`);
    this.show(this.value);
  }

  /** Why a typed value was refused takes the place of the help, until the slider next moves. */
  explain(refusal) {
    this.refusal = refusal;
    setText(this.help, refusal || this.spec.help);
    Object.assign(this.help.style, { color: refusal && "var(--ink)", fontWeight: refusal && "700" });
    this.typed.setAttribute("aria-invalid", String(Boolean(refusal)));
  }

  report(value) {
    if (this.refusal) this.explain("");
    this.show(value);
    const event = { kind: "value", name: this.spec.name, value };
    this.channel.post(event, { dragging: this.held, slot: this.slot });
  }
}
