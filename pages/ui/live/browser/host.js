// A board's transport in the app: the socket during a drag, and Streamlit for everything else.

import { Board } from "./board.js";
import { element, unescaped } from "./dom.js";
import { socket } from "./socket.js";
import { isRunning } from "./streamlit.js";
import { unpack } from "./wire.js";

const DOWNLOAD_MS = 60000;

/** The heading that a board stands under, or else the columns of its maps. */
function titleOf(/** @type {Board} */ { place, panels }) {
  const precedes = (node) => node.compareDocumentPosition(place) & Node.DOCUMENT_POSITION_FOLLOWING;
  const heading = [...document.querySelectorAll("h1, h2")].findLast(precedes);
  const map = panels.findLast(({ spec }) => spec.spatial)?.spec;
  if (heading || !map) return heading?.textContent ?? document.title;
  const { xaxis, yaxis } = map.figure.layout;
  const columns = [xaxis, yaxis].slice(0, map.spatial).map(({ title }) => unescaped(title.text));
  return `Unusual rows by ${columns.join(" and ")}`;
}

export class Host {
  key = "";
  secret = "";
  messages = 0;

  constructor(parent) {
    this.board = new Board(parent, this);
  }

  /** From Streamlit, which calls every board on the page whenever any of them is answered. */
  receive(bytes, tellStreamlit) {
    this.tellStreamlit = tellStreamlit;
    const packed = unpack(bytes);
    const { key, secret, sliders } = packed.tree;
    if (secret !== this.secret) this.run = 0; // a new session counts from the start
    [this.key, this.secret] = [key, secret];
    if (sliders.length) socket.connect(secret);
    this.show(packed);
    this.board.followTheme();
    this.deliver(packed.tree.saved);
  }

  /** Frames come by two routes, so an older one may arrive late. */
  show(/** @type {Packed} */ packed, isPrompt = false) {
    if (packed.tree.run <= this.run) return;
    this.run = packed.tree.run;
    this.board.receive(packed, isPrompt);
  }

  send(message) {
    // Streamlit passes over a value that equals the last, so each message has a number.
    const slowly = () => this.tellStreamlit("message", { ...message, number: ++this.messages });
    if (!message.dragging) return slowly();
    socket.ask(this.secret, { ...message, key: this.key }).then((packed) => this.show(packed, true), slowly);
  }

  /** The request stands until its file has come, so a run that is cut short cannot lose it. */
  save(slider) {
    const [id, title] = [Math.random().toString(36), titleOf(this.board)];
    this.tellStreamlit("save", { id, slider, title });
    const name = `${title.slice(0, 80)} ${slider}`.toLowerCase().match(/[\p{L}\p{N}]+/gu).join("-");
    return new Promise((resolve, reject) => (this.saving = { id, name, resolve, reject }));
  }

  deliver(saved) {
    if (!saved || saved.id !== this.saving?.id) return;
    const { name, resolve, reject } = this.saving;
    this.saving = undefined;
    this.tellStreamlit("save", null);
    if (saved.error) return reject(Error(saved.error));
    const href = URL.createObjectURL(new Blob([saved.page], { type: "text/html" }));
    element("a", { href, download: `${name}.html` }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
    resolve();
  }

  /** The socket answers in the order of asking. Streamlit would drop a run for the next. */
  get isOrdered() {
    return socket.ready && socket.busy;
  }

  get busy() {
    return socket.busy || isRunning();
  }
}
