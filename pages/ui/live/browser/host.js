// A board's transport in the app: the socket during a drag, and Streamlit for everything else.

import { Board } from "./board.js";
import { socket } from "./socket.js";
import { isRunning } from "./streamlit.js";
import { unpack } from "./wire.js";

export class Host {
  key = "";
  secret = "";
  messages = 0;

  constructor(parent) {
    this.board = new Board(parent, this);
  }

  /** From Streamlit, which calls every board on the page whenever any of them is answered. */
  receive(bytes, sendToStreamlit) {
    this.sendToStreamlit = sendToStreamlit;
    const packed = unpack(bytes);
    const { key, secret, sliders } = packed.tree;
    if (secret !== this.secret) this.run = 0; // a new session counts from the start
    [this.key, this.secret] = [key, secret];
    if (sliders.length) socket.connect(secret);
    this.show(packed);
    this.board.followTheme();
  }

  /** Frames come by two routes, so an older one may arrive late. */
  show(/** @type {Packed} */ packed) {
    if (packed.tree.run <= this.run) return;
    this.run = packed.tree.run;
    this.board.receive(packed);
  }

  send(message) {
    // Streamlit passes over a value that equals the last, so each message has a number.
    const slowly = () => this.sendToStreamlit({ ...message, number: ++this.messages });
    if (!message.dragging) return slowly();
    socket.ask(this.secret, { ...message, key: this.key }).then((packed) => this.show(packed), slowly);
  }

  get busy() {
    return socket.busy || isRunning();
  }
}
