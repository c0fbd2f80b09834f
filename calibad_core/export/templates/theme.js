// Sets the page's colours before it is first painted. The choice lasts as long as the tab.

const darkSystem = matchMedia("(prefers-color-scheme: dark)");
const OTHER_THEME = "calibad-other-theme";

// Storage may be forbidden to a page on disk or in a frame, but a tab's name is always there.
function showTheme() {
  const isDark = darkSystem.matches !== (window.name === OTHER_THEME);
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  dispatchEvent(new Event("calibad-theme"));
}

showTheme();
darkSystem.addEventListener("change", showTheme);
addEventListener("DOMContentLoaded", () => {
  document.querySelector(".theme").addEventListener("click", () => {
    window.name = window.name === OTHER_THEME ? "" : OTHER_THEME;
    showTheme();
  });
});
