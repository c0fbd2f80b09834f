// Carries events to whatever makes the frames. One message is in flight at a time, so there is no
// backlog, and events are resent until a frame echoes their number, so none is lost.
//
// A transport has `send({ client, events, dragging })`. It answers, then or later, by calling
// `board.receive({ tree, arrays })` with a tree whose `run` is new and whose `answered[client]` is
// the last event's `id`. While its `busy` is true, nothing is resent. If it has `save(slider)`,
// which promises to download the board as an offline page, the toolbar offers that.

const SLOW_MS = 1000;
const WATCHDOG_MS = 2000;

export class Channel {
  client = Math.random().toString(36).slice(2);
  events = [];
  count = 0;
  awaited = 0;
  dragging = false;

  constructor(/** @type {Transport} */ transport, onSlow) {
    this.transport = transport;
    this.onSlow = onSlow;
  }

  /** Queues an event. One with a `slot` replaces any earlier one in that slot. */
  post(event, { dragging = false, slot = undefined } = {}) {
    if (slot) this.events = this.events.filter((other) => other.slot !== slot);
    this.events.push({ ...event, slot, id: ++this.count });
    this.dragging = dragging;
    if (!this.awaited) this.flush();
  }

  waitingOn(slot) {
    return this.events.some((event) => event.slot === slot);
  }

  /** The newest event, if it is still unsent and so may be added to. */
  get unsent() {
    return this.count > this.awaited ? this.events.at(-1) : undefined;
  }

  answered(numbers) {
    const event = numbers[this.client] ?? 0;
    if (event < this.awaited) return;
    this.events = this.events.filter(({ id }) => id > event);
    this.stop();
    if (this.events.length) this.flush();
  }

  flush() {
    const transmit = () => {
      this.awaited = this.count;
      const { client, events, dragging } = this;
      this.transport.send({ client, events, dragging });
    };
    this.slow = setTimeout(() => this.onSlow(true), SLOW_MS);
    this.watchdog = setInterval(() => this.transport.busy || transmit(), WATCHDOG_MS);
    transmit();
  }

  stop() {
    this.awaited = 0;
    clearTimeout(this.slow);
    clearInterval(this.watchdog);
    this.onSlow(false);
  }
}
