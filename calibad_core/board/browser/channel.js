// Carries events to whatever makes the frames. At most two messages are in flight, so there is no
// backlog, and events are resent until a frame echoes their number, so none is lost.
//
// A transport has `send({ client, events, dragging })`. It answers, then or later, by calling
// `board.receive({ tree, arrays })` with a tree whose `run` is new and whose `answered[client]` is
// the last event's `id`. While its `busy` is true, nothing is resent. While `isOrdered` is
// true, a drag sends a second message, so that Python need not wait while a frame is painted. If it has `save(slider)`,
// which promises to download the board as an offline page, the toolbar offers that.

const SLOW_MS = 1000;
const WATCHDOG_MS = 2000;

export class Channel {
  client = Math.random().toString(36).slice(2);
  events = [];
  count = 0;
  /** The last event's number in each message that is in flight. */
  awaited = /** @type {number[]} */ ([]);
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
    this.sendIfFree();
  }

  waitingOn(slot) {
    return this.events.some((event) => event.slot === slot);
  }

  /** The newest event, if it is still unsent and so may be added to. */
  get unsent() {
    return this.count > (this.awaited.at(-1) ?? 0) ? this.events.at(-1) : undefined;
  }

  answered(numbers) {
    const event = numbers[this.client] ?? 0;
    if (event < this.awaited[0]) return;
    this.events = this.events.filter(({ id }) => id > event);
    this.awaited = this.awaited.filter((id) => id > event);
    if (!this.awaited.length) this.stop();
    else this.watch();
    this.sendIfFree();
  }

  sendIfFree() {
    const room = this.dragging && this.wasDragging && this.transport.isOrdered ? 2 : 1;
    if (!this.unsent || this.awaited.length >= room) return;
    if (!this.awaited.length) this.watch();
    this.awaited.push(this.count);
    this.transmit();
  }

  transmit() {
    const { client, events, dragging } = this;
    this.wasDragging = dragging;
    this.transport.send({ client, events, dragging });
  }

  watch() {
    this.rest();
    this.slow = setTimeout(() => this.onSlow(true), SLOW_MS);
    this.watchdog = setInterval(() => {
      if (this.transport.busy) return;
      this.awaited = [this.count];
      this.transmit();
    }, WATCHDOG_MS);
  }

  rest() {
    clearTimeout(this.slow);
    clearInterval(this.watchdog);
    this.onSlow(false);
  }

  stop() {
    this.awaited = [];
    this.rest();
  }
}
