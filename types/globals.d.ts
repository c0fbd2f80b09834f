// What loader.js installs, and short names for the JSDoc annotations.

interface Plotly {
  downloadImage(figure: object, options: object): Promise<string>;
}

interface Window {
  Plotly?: Plotly;
  calibadPlotly?(): Promise<Plotly>;
  calibadHistoryMended?: boolean;
  calibadFigureShown?: boolean;
  calibad?: any;
}

/** See channel.js. */
interface Transport {
  send(message: { client: string; events: any[]; dragging: boolean }): void;
  busy?: boolean;
  isOrdered?: boolean;
  save?(slider: string): Promise<void>;
}

interface Packed {
  tree: any;
  arrays: Map<string, any>;
}

type Board = import("../calibad_core/board/browser/board.js").Board;
type Channel = import("../calibad_core/board/browser/channel.js").Channel;
type Panel = import("../calibad_core/board/browser/panel.js").Panel;
type Pointer = import("../calibad_core/board/browser/pointer.js").Pointer;
type Pen = CanvasRenderingContext2D;
type Point = number[];
type Painter = (context: Pen, trace: any, view: View) => void;

/** What a painter needs to know of its panel. Marks are enlarged by `zoom`. */
interface View {
  x: Scale;
  y: Scale;
  font: { size: number; family: string };
  page: string;
  zoom: number;
  /** Whether haste matters more than fine edges, as during a drag. */
  rough: boolean;
  /** Whether nothing has been painted yet. */
  blank?: boolean;
}

/** From a relief's floor, where u and v run from 0 to 1, to pixels and a depth; see relief.js. */
interface Camera {
  cos: number;
  sin: number;
  centre: number;
  base: number;
  perAcross: number;
  perDepth: number;
  perHeight: number;
  extent: number[];
  rise: number;
  project(u: number, v: number, z?: number): number[];
}

interface Ink {
  clear(): void;
  box(x: number, y: number, width: number, height: number): void;
  dot(x: number, y: number, radius: number): void;
}

type Gesture = (
  panel: Panel,
  board: Board,
  start: Point,
  ink: Ink,
) => { move(at: Point): void; end(at: Point): void };

// Spelt out because tsc lets any property be read from an object literal in a .js file.
interface Scale {
  log: boolean;
  date: boolean;
  offset: number;
  length: number;
  resolution: number;
  pixel(value: number | string): number;
  value(pixel: number): number;
  rounded(pixel: number): number;
}
