// The strip of controls over the figures: choices, sliders, buttons, and a line of advice.

import { button, changed, element, setText, show, switchOf } from "./dom.js";

export class Strip {
  constructor(/** @type {Channel} */ channel, sliderKind) {
    this.channel = channel;
    this.sliderKind = sliderKind;
    this.switches = element("div", { class: "live-switches" });
    this.group = element("div", { class: "live-buttons" });
    this.top = element("div", { class: "live-choices" }, this.switches);
    this.advice = element("p", { class: "live-advice", hidden: "" });
    this.node = element("div", { class: "live-controls" }, this.top, this.advice);
  }

  update({ sliders, values, buttons, choices, advice }) {
    this.showSwitches(choices.filter(({ slider }) => !slider));
    this.showSliders(sliders, values, choices);
    this.showButtons(buttons, choices.length > 0);
    this.showAdvice(advice);
    this.node.classList.toggle("full", choices.length > 0);
    show(this.top, choices.length);
    show(this.node, sliders.length + buttons.length);
  }

  pressable({ label, help }) {
    return button(label, help, () => this.channel.post({ kind: "button", label }));
  }

  /** A choice is a drag of one frame: a preview comes at once, and the exact fit follows. */
  choose(name, option) {
    this.channel.post({ kind: "choice", name, option }, { dragging: true, slot: `choice:${name}` });
    this.channel.post({ kind: "release" });
  }

  showSwitches(choices) {
    if (changed(this, "switches", choices.map(({ name, options }) => [name, options]))) {
      this.presses = [];
      const labelled = choices.map(({ name, label, options }) => {
        const { node, press } = switchOf(label, options, (option) => {
          press(option);
          this.choose(name, option);
        });
        this.presses.push(press);
        return element("span", { class: "live-choice" }, element("b", { "aria-hidden": true }, label), node);
      });
      this.switches.replaceChildren(...labelled);
    }
    choices.forEach(({ name, chosen }, i) => this.channel.waitingOn(`choice:${name}`) || this.presses[i](chosen));
  }

  showSliders(specs, values, choices) {
    // A slider is never replaced for the sake of its wording: it may be in someone's hand.
    const kinds = specs.map(({ name, log, percent, step }) => [name, log, percent, step]);
    const wasInMenu = document.activeElement === this.menu;
    if (changed(this, "sliders", kinds)) {
      this.sliders?.forEach(({ node }) => node.remove());
      this.sliders = specs.map((spec) => new this.sliderKind(spec, this.channel));
      this.top.after(...this.sliders.map(({ node }) => node));
    }
    specs.forEach((spec, i) => this.sliders[i].follow(spec, values[spec.name]));
    const choice = choices.find(({ slider }) => slider);
    if (!changed(this, "menu", [choice, kinds])) return;
    this.menu?.remove();
    this.menu = choice && this.menuOf(choice);
    this.sliders[specs.findIndex(({ name }) => name === choice?.slider)]?.node.prepend(this.menu);
    if (wasInMenu) this.menu?.focus();
  }

  /** It stands in for the label of its slider. */
  menuOf({ name, label, options, chosen }) {
    const onchange = () => this.channel.post({ kind: "choice", name, option: menu.value });
    const menu = element("select", { "aria-label": label, title: label, onchange });
    menu.append(...options.map((option) => element("option", { value: option.name }, option.text)));
    menu.value = chosen;
    return menu;
  }

  showButtons(buttons, isOnTop) {
    if (changed(this, "buttons", [buttons.map(({ label }) => label), isOnTop])) {
      this.group.replaceChildren(...buttons.map((spec) => this.pressable(spec)));
      if (isOnTop) this.top.append(this.group);
      else this.advice.before(this.group);
    }
    buttons.forEach(({ active }, i) => {
      const node = this.group.children[i];
      if (changed(node, "active", active)) node.ariaPressed = active ? "true" : null;
    });
  }

  showAdvice(advice) {
    if (!changed(this, "advice", advice)) return;
    show(this.advice, advice);
    if (advice) this.advice.replaceChildren(`${advice.text} `, this.pressable(advice.button));
  }
}

/** The fit's score, beside the headline. */
export class ScoreCard {
  constructor() {
    this.parts = { label: element("span"), value: element("b"), mark: element("small") };
    this.node = element("div", { class: "live-score", role: "group", "aria-label": "Score", hidden: "" });
    this.node.append(...Object.values(this.parts));
  }

  update(score) {
    if (!changed(this, "score", score)) return;
    show(this.node, score);
    if (!score) return;
    for (const [name, node] of Object.entries(this.parts)) setText(node, score[name]);
    this.node.title = score.help;
  }
}
