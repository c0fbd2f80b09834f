// The browser's end of drag_socket.py. All the boards of a page share it.

import { unpack } from "./wire.js";

const LONGEST_MESSAGE = 100000;
const RETRY_MS = 15000;
const SILENCE_MS = 20000;

class DragSocket {
  secret = "";
  waiting = [];
  ready = false;
  tried = -Infinity;

  connect(secret) {
    const resting = this.line || performance.now() < this.tried + RETRY_MS;
    if (secret === this.secret && resting) return;
    this.drop();
    [this.secret, this.tried] = [secret, performance.now()];
    const page = location.pathname.replace(/\/$/, "");
    const line = new WebSocket(`${location.origin.replace("http", "ws")}${page}/_drag`);
    let held = new Map();
    line.binaryType = "arraybuffer";
    line.onopen = () => line.send(secret);
    line.onclose = () => line === this.line && this.drop();
    line.onmessage = ({ data }) => {
      this.ready = true;
      if (!data.byteLength) return;
      const packed = unpack(new Uint8Array(data), held);
      held = packed.arrays;
      this.waiting.shift().resolve(packed);
    };
    this.line = line;
  }

  /** The frame that answers a message. It is rejected if the message must go another way. */
  ask(secret, message) {
    this.connect(secret);
    const text = JSON.stringify(message);
    if (!this.ready || text.length > LONGEST_MESSAGE) return Promise.reject();
    this.line.send(text);
    // A connection that a sleep or a proxy has cut may never say so.
    const silence = setTimeout(() => this.drop(), SILENCE_MS);
    const answer = new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
    return answer.finally(() => clearTimeout(silence));
  }

  get busy() {
    return this.waiting.length > 0;
  }

  drop() {
    this.line?.close();
    [this.line, this.ready] = [undefined, false];
    for (const { reject } of this.waiting.splice(0)) reject();
  }
}

export const socket = new DragSocket();
