// Turns each recording on an exported page into a board.

import { followBoard } from "./aside.js";
import { Player } from "./player.js";
import { unpack } from "./wire.js";

export async function play(inflate) {
  for (const node of document.querySelectorAll(".recording")) {
    const player = new Player(node, unpack(await inflate(node.firstChild.textContent)));
    const aside = node.closest(".exhibit")?.querySelector("aside");
    if (aside) followBoard(aside, player);
    player.show();
    addEventListener("calibad-theme", () => player.board.followTheme());
    await player.board.painted();
    node.classList.add("ready");
  }
  // The boards' heights were only guessed when the browser went to the anchor.
  document.querySelector(":target")?.scrollIntoView();
  document.body.dataset.playing = "true";
}
