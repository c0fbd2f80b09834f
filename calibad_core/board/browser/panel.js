// One figure with its title, legend and caption: its axes under a canvas of marks.

import { drawAxes, skeleton } from "./axes.js";
import { Beat } from "./beat.js";
import { endsOf, paintCut } from "./cut.js";
import { button, changed, element, setText, show, switchOf, unescaped } from "./dom.js";
import { download } from "./download.js";
import { paint } from "./paint.js";
import { Pointer } from "./pointer.js";
import { downloadRelief, paintRelief } from "./relief.js";
import { days } from "./scale.js";

const SHAPES = { "circle-open": "ring", "diamond-open": "diamond" };
const shapeOf = ({ symbol = "" }) => SHAPES[symbol] ?? (symbol.startsWith("triangle") ? "arrow" : "dot");

function legendEntry({ name, fillcolor, marker, line, meta, colorscale }) {
  if (meta) return { name, shape: "line", colour: meta.rim_color };
  if (marker) return { name, shape: shapeOf(marker), colour: marker.color };
  if (fillcolor || !line) return { name, shape: "area", colour: fillcolor ?? colorscale?.[0][1] };
  return { name, shape: { dash: "dash", dot: "dots" }[line.dash] ?? "line", colour: line.color };
}

export class Panel {
  isRough = false;

  constructor(/** @type {Board} */ board) {
    this.board = board;
    this.beat = new Beat(board.channel);
    this.title = element("strong");
    this.looks = element("span", { class: "live-looks" });
    this.legend = element("span", { class: "live-legend" });
    this.save = button("", "Download as PNG", () => this.download());
    this.enlarge = button("", "", () => board.enlarge(board.enlarged ? undefined : this));
    this.save.className = "live-icon save";
    this.enlarge.className = "live-icon enlarge";
    this.axes = element("div", { class: "live-axes", "aria-hidden": true });
    this.canvas = element("canvas", { class: "live-marks", role: "img" });
    this.pointer = new Pointer(this, board);
    this.plot = element("div", { class: "live-plot" }, this.axes, this.canvas, this.pointer.node);
    this.caption = element("figcaption");
    const icons = element("span", { class: "live-icons" }, this.save, this.enlarge);
    const header = element("header", {}, this.title, this.looks, this.legend, icons);
    this.node = element("figure", { class: "live-panel" }, header, this.plot, this.caption);
  }

  get isRelief() {
    return Boolean(this.spec.figure.layout.scene);
  }

  /** How much of x the panel shows when it is not zoomed in. */
  get wholeWidth() {
    const { range = [0, Infinity] } = this.spec.figure.layout.xaxis;
    const [low, high] = range.map((end) => (this.x.date ? days(end) : this.x.log ? 10 ** end : end));
    return high - low;
  }

  /** The ranges in view along x and y, where they are not the figure's own. */
  get zoom() {
    const ends = this.board.view.zoom?.slice(0, this.isRelief ? 4 : 2 * this.spec.spatial) ?? [];
    return { x: ends.length ? ends.slice(0, 2) : undefined, y: ends.length > 2 ? ends.slice(2) : undefined };
  }

  describe(spec) {
    this.spec = spec;
    this.isPainted = false;
    this.showCaption(this.pointer.keyed && this.pointer.help);
    if (changed(this, "alt", spec.alt)) this.canvas.setAttribute("aria-label", spec.alt);
    if (changed(this, "title", [spec.title, spec.spatial])) {
      setText(this.title, spec.title);
      this.save.setAttribute("aria-label", `Download ${spec.title} as PNG`);
      this.node.classList.toggle("map", spec.spatial === 2);
      this.showSize();
    }
    this.showLooks(spec.looks);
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

  /** The keys' help stands in for the caption while they are in use. */
  showCaption(help) {
    setText(this.caption, help || this.spec.caption);
  }

  showSize() {
    const isLarge = this.board.enlarged === this;
    this.node.classList.toggle("enlarged", isLarge);
    this.enlarge.title = isLarge ? "Back to the page (Esc)" : "Fill the window";
    this.enlarge.setAttribute("aria-label", `${isLarge ? "Shrink" : "Enlarge"} ${this.spec.title}`);
  }

  showLooks(looks) {
    if (changed(this, "looks", [looks?.name, looks?.options])) {
      const isToggle = looks?.options.length === 2;
      const choose = (pressed) => {
        const look = isToggle && this.look === pressed ? looks.options[0] : pressed;
        this.switch.press((this.look = look));
        this.board.channel.post({ kind: "look", name: looks.name, look }, { slot: looks.name });
      };
      const offered = looks?.options.slice(isToggle ? 1 : 0).map((name) => ({ name }));
      this.switch = looks && switchOf("Way to look", offered, choose);
      this.looks.replaceChildren(this.switch?.node ?? "");
      show(this.looks, looks);
    }
    if (changed(this, "look", looks)) this.switch?.press((this.look = looks.chosen));
  }

  download() {
    const spec = this.board.printable(this);
    const filename = spec.title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
    const view = { zoom: this.zoom, turn: this.board.view.turn, heights: this.heights };
    return this.isRelief ? downloadRelief(spec, view, filename) : download(spec, this.zoom, filename);
  }

  measure() {
    this.size = { width: this.plot.clientWidth, height: this.plot.clientHeight };
  }

  /** Paints the figure, unless it would come out as it already is. */
  draw(fontSize) {
    const { board, size, zoom, isRelief } = this;
    const { figure, spatial } = this.spec;
    this.beat.follow(this.spec.beat);
    if (size.width < 120) return; // hidden, as in a closed tab; drawn when it gets a size
    const { turn, cut } = board.view;
    const rough = board.channel.dragging || board.turning;
    const own = isRelief ? turn : spatial === 2 && cut;
    const isMoved = changed(this, "view", [size, zoom, own, fontSize, devicePixelRatio]);
    if (this.isPainted && !isMoved && (rough || !this.isRough)) return;
    [this.isPainted, this.isRough] = [true, rough];

    const font = { ...figure.layout.font, size: fontSize };
    const bare = !isRelief && skeleton(figure, zoom, fontSize, size);
    if (changed(this, "skeleton", [bare, size, devicePixelRatio])) this.layOut(bare);
    const context = this.canvas.getContext("2d");
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    if (isRelief) {
      // The upright scale holds still during a drag.
      if (!rough || !this.heights) this.heights = figure.layout.scene.zaxis.range;
      paintRelief(context, figure, { size, font, turn, zoom, rough, heights: this.heights });
    } else {
      const view = { x: this.x, y: this.y, font, page: figure.layout.paper_bgcolor, zoom: fontSize / 12, rough };
      paint(context, figure, view);
      if (own) paintCut(context, endsOf(this, cut), board.ink, view);
    }
    this.pointer.refresh();
  }

  /** Draws the axes, and lays the canvas and the pointer's layer exactly over the area they frame. */
  layOut(bare) {
    let [x, y] = [this.size.width, this.size.height].map((length) => ({ offset: 0, length }));
    if (bare) {
      const scales = drawAxes(this.axes, bare);
      [x, y] = [(this.x = scales.x), (this.y = scales.y)];
    } else this.axes.replaceChildren();
    for (const { style } of [this.canvas, this.pointer.node]) {
      Object.assign(style, { left: `${x.offset}px`, width: `${x.length}px` });
      Object.assign(style, { top: `${y.offset}px`, height: `${y.length}px` });
    }
    this.canvas.width = Math.round(x.length * devicePixelRatio);
    this.canvas.height = Math.round(y.length * devicePixelRatio);
  }

  destroy() {
    this.beat.stop();
    this.node.remove();
  }
}
