// Carries events to Python. One message is in flight at a time, so there is no backlog,
// and events are resent until Python echoes their number, so none is lost.

import { SELECTORS } from "./internals.js";

const SLOW_MS = 1000;
const WATCHDOG_MS = 2000;

export class Channel {
  client = Math.random().toString(36).slice(2);
  events = [];
  count = 0;
  messages = 0;
  awaited = 0;
  dragging = false;

  constructor(onSlow) {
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

  answered({ client, event }, send) {
    this.send = send;
    if (client !== this.client || event < this.awaited) return;
    this.events = this.events.filter(({ id }) => id > event);
    this.stop();
    if (this.events.length) this.flush();
  }

  flush() {
    const transmit = () => {
      this.awaited = this.count;
      const { client, events, dragging } = this;
      this.send({ client, events, dragging, number: ++this.messages });
    };
    transmit();
    this.slow = setTimeout(() => this.onSlow(true), SLOW_MS);
    this.watchdog = setInterval(() => {
      // Resending while Python is still working would only make it work twice.
      if (!document.querySelector(SELECTORS.running)) transmit();
    }, WATCHDOG_MS);
  }

  stop() {
    this.awaited = 0;
    clearTimeout(this.slow);
    clearInterval(this.watchdog);
    this.onSlow(false);
  }
}
