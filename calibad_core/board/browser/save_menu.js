// The toolbar's way to save the board as an offline page, in which one slider still moves.

import { button, changed, element, setText, show } from "./dom.js";

const LABEL = "Save offline";

export class SaveMenu {
  constructor(/** @type {(slider: string) => Promise<void>} */ save) {
    this.save = save;
    this.opener = element("button", { type: "button", title: "Save as one HTML file with a moving slider" }, LABEL);
    this.choices = element("div");
    this.problem = element("p", { role: "alert" });
    this.menu = element(
      "div",
      { class: "live-menu", popover: "auto", onbeforetoggle: () => this.position() },
      element("strong", {}, "Which slider should still move?"),
      this.choices,
      element("small", {}, "You get one HTML file that opens anywhere, offline. It holds the plotted values."),
      this.problem,
    );
    this.opener.popoverTargetElement = this.menu;
    this.node = element("span", { class: "live-save" }, this.opener, this.menu);
  }

  offer(sliders) {
    show(this.node, sliders.length);
    if (!changed(this, "sliders", sliders.map(({ name, label }) => [name, label]))) return;
    this.choices.replaceChildren(...sliders.map(({ name, label }) => button(label, "", () => this.choose(name))));
  }

  position() {
    const { bottom, right } = this.opener.getBoundingClientRect();
    const { clientWidth, clientHeight } = document.documentElement;
    const isLow = bottom > 0.6 * clientHeight;
    const [above, below] = isLow ? ["auto", `${clientHeight - bottom + 28}px`] : [`${bottom + 4}px`, "auto"];
    this.menu.style.inset = `${above} ${clientWidth - right}px ${below} auto`;
  }

  async choose(slider) {
    this.menu.hidePopover();
    setText(this.problem, "");
    setText(this.opener, "Saving…");
    this.opener.disabled = true;
    await this.save(slider).catch(({ message }) => {
      setText(this.problem, message);
      this.menu.showPopover();
    });
    setText(this.opener, LABEL);
    this.opener.disabled = false;
  }
}
