// One figure with its title, legend and caption: Plotly's axes under a canvas of marks.

import { download, skeleton } from "./axes.js";
import { button, changed, element, setText, unescaped } from "./dom.js";
import { paint } from "./paint.js";
import { Pointer } from "./pointer.js";
import { scaleOf } from "./scale.js";

function legendEntry({ name, fillcolor, marker, line }) {
  if (fillcolor) return { name, shape: "area", colour: fillcolor };
  if (marker) return { name, shape: "dot", colour: marker.color };
  return { name, shape: (line?.dash ?? "solid") === "solid" ? "line" : "dash", colour: line?.color };
}

export class Panel {
  constructor(/** @type {Board} */ board) {
    this.board = board;
    this.title = element("strong");
    this.legend = element("span", { class: "live-legend" });
    this.save = button("PNG", "Download this figure", () =>
      download(board.printable(this), this.zoom),
    );
    this.axes = element("div", { class: "live-axes", "aria-hidden": true });
    this.canvas = element("canvas", { class: "live-marks" });
    this.pointer = new Pointer(this, board);
    this.plot = element("div", { class: "live-plot", role: "img" });
    this.plot.append(this.axes, this.canvas, this.pointer.node);
    this.caption = element("figcaption");
    const header = element("header", {}, this.title, this.legend, this.save);
    this.node = element("figure", { class: "live-panel" }, header, this.plot, this.caption);
  }

  /** The ranges in view along x and y, where they are not the figure's own. */
  get zoom() {
    const ends = this.board.view.zoom?.slice(0, 2 * this.spec.spatial) ?? [];
    return { x: ends.length ? ends.slice(0, 2) : undefined, y: ends.length > 2 ? ends.slice(2) : undefined };
  }

  describe(spec) {
    this.spec = spec;
    setText(this.title, spec.title);
    setText(this.caption, spec.caption);
    this.plot.setAttribute("aria-label", spec.alt);
    this.save.setAttribute("aria-label", `Download ${spec.title} as PNG`);
    const entries = spec.figure.data.filter((trace) => trace.showlegend).map(legendEntry);
    if (!changed(this, "legend", entries)) return;
    this.legend.replaceChildren(
      ...entries.map(({ name, shape, colour }) => {
        const swatch = element("i", { class: shape });
        swatch.style.color = colour;
        return element("span", {}, swatch, unescaped(name));
      }),
    );
  }

  async draw(large) {
    const { figure } = this.spec;
    const size = { width: this.plot.clientWidth, height: this.plot.clientHeight };
    if (size.width < 120) return; // hidden, as in a closed tab; drawn when it gets a size
    const font = { ...figure.layout.font, size: large ? 18 : 12 };
    const bare = skeleton(figure, this.zoom, font.size, size);
    if (changed(this, "skeleton", [bare, devicePixelRatio])) {
      await Plotly.react(this.axes, { ...structuredClone(bare), config: { staticPlot: true } });
      this.align();
    }
    const context = this.canvas.getContext("2d");
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    const page = figure.layout.paper_bgcolor;
    paint(context, figure, { x: this.x, y: this.y, font, page, zoom: large ? 1.5 : 1 });
    this.pointer.refresh();
  }

  /** Lays the canvas and the pointer's layer exactly over Plotly's plotting area. */
  align() {
    const x = (this.x = scaleOf(this.axes, "x"));
    const y = (this.y = scaleOf(this.axes, "y"));
    for (const { style } of [this.canvas, this.pointer.node]) {
      Object.assign(style, { left: `${x.offset}px`, width: `${x.length}px` });
      Object.assign(style, { top: `${y.offset}px`, height: `${y.length}px` });
    }
    this.canvas.width = Math.round(x.length * devicePixelRatio);
    this.canvas.height = Math.round(y.length * devicePixelRatio);
  }

  destroy() {
    Plotly.purge(this.axes);
    this.node.remove();
  }
}
