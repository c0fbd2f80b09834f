// A transport that answers from a recording; see board/recording.py.

import { Board } from "./board.js";
import { Slider } from "./slider.js";

const KEY_STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

/** It takes only the values in `spec.recorded`, so its reading is always that of the figure. */
class RecordedSlider extends Slider {
  constructor(spec, channel) {
    super(spec, channel);
    this.range.addEventListener("keydown", (event) => {
      if (!KEY_STEPS[event.key]) return;
      event.preventDefault();
      const { recorded } = this.spec;
      this.report(recorded[recorded.indexOf(this.value) + KEY_STEPS[event.key]] ?? this.value);
    });
  }

  allowed(value) {
    const { recorded, log, low } = this.spec;
    const scale = log ? Math.log : Number;
    const distance = (stop) => Math.abs(scale(stop) - scale(Math.max(value, low)));
    return recorded.reduce((best, stop) => (distance(stop) < distance(best) ? stop : best));
  }
}

export class Player {
  runs = 0;
  answered = {};
  /** Told of each frame that is shown. */
  onshow = /** @type {(frame: any) => void} */ (undefined);

  constructor(parent, /** @type {Packed} */ { tree, arrays }) {
    this.recording = tree;
    this.arrays = arrays;
    this.take = tree.takes[0];
    this.place = this.take.start;
    this.board = new Board(parent, this, RecordedSlider);
  }

  send({ client, events }) {
    for (const { kind, name, value, label } of events) {
      if (kind === "value") this.place = this.placeOf(name, value) ?? this.place;
      else if (kind === "button") this.press(label);
    }
    this.answered = { [client]: events.at(-1).id };
    this.show();
  }

  placeOf(name, value) {
    return this.take.tracks[name].find(([stop]) => stop === value)?.[1];
  }

  press(label) {
    const { frames, takes, jumps, cycles } = this.recording;
    if (Object.hasOwn(cycles, label)) {
      const places = this.take.tracks[cycles[label]].map(([, place]) => place);
      this.place = places[(Math.max(places.indexOf(this.place), 0) + 1) % places.length];
      return;
    }
    // Another choice is best compared with the slider where it is. The same one starts afresh.
    const values = this.take === takes[jumps[label]] ? {} : frames[this.place].values;
    this.take = takes[jumps[label]];
    const kept = Object.entries(values).map(([name, value]) => this.placeOf(name, value));
    this.place = kept.find((place) => place !== undefined && place !== this.take.start) ?? this.take.start;
  }

  /** Goes to the start of the take with this label. */
  restart(label) {
    this.take = this.recording.takes[this.recording.jumps[label]];
    this.place = this.take.start;
    this.show();
  }

  show() {
    const frame = this.recording.frames[this.place];
    const sliders = frame.sliders.map((spec) => ({
      ...spec,
      recorded: this.take.tracks[spec.name].map(([value]) => value),
    }));
    const tree = { ...frame, sliders, run: ++this.runs, answered: this.answered };
    this.board.receive({ tree, arrays: this.arrays });
    this.onshow?.(frame);
  }
}
