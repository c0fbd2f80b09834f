// Small helpers for building the page. Text always goes in as text, never as markup.

/** @template {keyof HTMLElementTagNameMap} Tag @param {Tag} tag */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export const button = (label, title, onclick) =>
  element("button", { type: "button", title, onclick }, label);

/** Edits the text in place: a new node would have the browser match the page's styles again. */
export function setText(node, text) {
  if (!node.firstChild) node.append(text);
  else if (node.firstChild.data !== text) node.firstChild.data = text;
}

/** Unlike setting `hidden`, this leaves the page alone if nothing changes. */
export const show = (node, shown) => node.toggleAttribute("hidden", !shown);

/** Keeps a node at its present height for as long as it is `held`. */
export function holdHeight(node, held) {
  if (held !== Boolean(node.style.height)) node.style.height = held ? getComputedStyle(node).height : "";
}

/** Buttons joined in a row, of which `press` marks one. */
export function switchOf(label, choices, onchoice) {
  const buttons = choices.map(({ name, text = name, help = "" }) => button(text, help, () => onchoice(name)));
  const node = element("span", { class: "live-switch", role: "group", "aria-label": label }, ...buttons);
  const press = (chosen) =>
    choices.forEach(({ name }, i) => buttons[i].setAttribute("aria-pressed", `${name === chosen}`));
  return { node, press };
}

/** Whether `value` differs from the one last seen under `name` on this owner. */
export function changed(owner, name, value) {
  const seen = (owner.seen ??= {});
  const text = JSON.stringify(value);
  if (seen[name] === text) return false;
  seen[name] = text;
  return true;
}

/** Undoes the escaping that text needs inside a Plotly figure. */
export function unescaped(text = "") {
  const characters = { "&lt;": "<", "&gt;": ">", "&#36;": "$", "&amp;": "&" };
  return text.replace(/&(lt|gt|amp|#36);/g, (entity) => characters[entity]);
}

export function formatNumber(value, percent = false) {
  const shown = percent ? 100 * value : value;
  const size = Math.abs(shown);
  const rounded = size >= 1000 ? Math.round(shown) : Number(shown.toPrecision(3));
  return (size && size < 1e-4 ? rounded.toExponential() : rounded) + (percent ? "%" : "");
}
