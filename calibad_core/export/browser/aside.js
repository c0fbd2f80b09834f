// What stands beside a lesson's figure: "Try this", its claim, and the chosen loss's formula.

import { setText, show } from "./dom.js";

/** @param {HTMLElement} aside @param {import("./player.js").Player} player */
export function followBoard(aside, player) {
  const buttons = aside.querySelectorAll("button");
  for (const button of buttons) button.onclick = () => player.tryThis(button.value);
  player.onshow = ({ tried, claim, choice }) => {
    for (const button of buttons) button.ariaPressed = String(button.value === tried);
    setText(aside.querySelector(".claim"), claim);
    aside.classList.toggle("claiming", Boolean(claim));
    for (const formula of aside.querySelectorAll("[data-choice]")) {
      show(formula, formula.getAttribute("data-choice") === choice);
    }
  };
}
