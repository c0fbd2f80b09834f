// A figure's "Copy link". It also keeps the figure's controls in the address, so a reload restores
// them. Streamlit's own way to write an address would add to the history and drop the anchor.

const CONFIRM_MS = 2000;

function keepInAddress({ prefix, query }) {
  const url = new URL(location.href);
  const others = [...url.searchParams].filter(([name]) => !name.startsWith(prefix));
  url.search = String(new URLSearchParams([...others, ...Object.entries(query)]));
  history.replaceState(history.state, "", url);
}

// Figures above this one grow as they are drawn, so it is held in view until the person acts.
function holdInView(anchor, lesson) {
  window.calibadFigureShown = true;
  const growth = new ResizeObserver(() => document.getElementById(anchor)?.scrollIntoView());
  growth.observe(lesson);
  for (const type of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(type, () => growth.disconnect(), { capture: true, once: true });
  }
}

// Back or Forward to a figure's address lands on it again.
addEventListener("popstate", () => (window.calibadFigureShown = false));

// A link beside a figure leaves that figure's anchor in the history, for Back to return to.
function markOnLeaving(aside, anchor) {
  aside.addEventListener(
    "click",
    ({ target }) => {
      if (!target.closest("a:not(.figure-link)")) return;
      history.replaceState(history.state, "", `#${anchor}`);
    },
    { capture: true },
  );
}

function newLink(parent) {
  const link = parent.appendChild(document.createElement("a"));
  link.className = "figure-link";
  link.textContent = "Copy link";
  link.title = "A link to this figure, with its controls and sample";
  link.ariaLive = "polite";
  link.onclick = async (event) => {
    event.preventDefault();
    try {
      await navigator.clipboard.writeText(link.href);
      link.textContent = "Copied";
      setTimeout(() => (link.textContent = "Copy link"), CONFIRM_MS);
    } catch {
      // A page that comes over plain HTTP, as in a classroom, has no clipboard.
      prompt("Copy this link:", link.href);
    }
  };
  return link;
}

export default function ({ data, parentElement }) {
  // The figure lingers while the next page loads.
  if (!location.pathname.replace(/\/$/, "").endsWith(`/${data.lesson}`)) return;
  const url = new URL(location.href);
  [url.search, url.hash] = [String(new URLSearchParams(data.query)), data.anchor];
  const link = parentElement.querySelector("a");
  if (!link) markOnLeaving(parentElement.closest("[class*=st-key-aside-]"), data.anchor);
  (link ?? newLink(parentElement)).href = url.href;
  keepInAddress(data);
  if (location.hash === url.hash && !window.calibadFigureShown) {
    holdInView(data.anchor, document.querySelector(".st-key-lesson"));
  }
}
