// The line above the figures: the note, the preview mark and the tools.

import { button, element, setText } from "./dom.js";

const TOOLS = {
  zoom: ["Zoom", "Drag a box to zoom; double-click to zoom out"],
  spray: ["Spray", "Hold to add rows"],
  erase: ["Erase", "Sweep to remove rows"],
};

export class Toolbar {
  constructor(/** @type {Board} */ board) {
    const post = (event) => () => board.channel.post(event);
    this.board = board;
    this.note = element("span", { class: "live-note", role: "status" });
    this.unpin = button("Unpin", "Remove the probe", post({ kind: "probe", at: null }));
    this.preview = element("span", { class: "live-preview" }, "Preview");
    this.reset = button("Reset zoom", "Show everything", () => board.look("zoom", null));
    this.undo = button("Undo", "Take back the last stroke", post({ kind: "undo" }));
    this.choices = Object.entries(TOOLS).map(([tool, [label, help]]) => ({
      tool,
      node: button(label, help, () => this.choose(tool)),
    }));
    this.tools = element("span", { class: "live-tools", role: "group", "aria-label": "Tool" });
    this.tools.append(...this.choices.map(({ node }) => node));
    this.node = element("div", { class: "live-toolbar" });
    this.node.append(this.note, this.unpin, this.preview, this.reset, this.tools, this.undo);
    this.choose("zoom");
  }

  choose(tool) {
    this.tool = tool;
    for (const { tool: own, node } of this.choices) node.setAttribute("aria-pressed", `${own === tool}`);
    for (const panel of this.board.panels) panel.pointer.refresh();
  }

  update({ note, pinned, preview, probe, draw, undoable, panels }) {
    if (!draw && this.tool !== "zoom") this.choose("zoom");
    const hint = this.tool === "zoom" && probe ? "Click a spot to test it; drag to zoom." : "";
    setText(this.note, note || hint);
    this.note.classList.toggle("hint", !note);
    this.unpin.hidden = !pinned;
    this.preview.hidden = !preview;
    this.reset.hidden = !this.board.view.zoom;
    this.tools.hidden = this.undo.hidden = !draw;
    this.undo.disabled = !undoable;
    // With nothing to show, the line takes no room and the preview mark floats.
    this.node.classList.toggle("bare", !note && !draw && !panels.some(({ spatial }) => spatial));
  }
}
