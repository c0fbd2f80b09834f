// Installs the style sheets and the modules, all from the bytes of bundle.py.

const addressOf = (code) => URL.createObjectURL(new Blob([code], { type: "text/javascript" }));

/** The app serves it under each page's own address; see plotly_route.py. */
async function servedPlotly() {
  const answer = await fetch(`${location.pathname.replace(/\/$/, "")}/_plotly.js`);
  if (!answer.ok) throw Error(`plotly.js could not be loaded (status ${answer.status}).`);
  return answer.blob();
}

/** `plotly` promises the code of plotly.js, which is slow to start and so waits until it is needed. */
export default async function ({ data, plotly = servedPlotly }) {
  if (!data?.length || window.calibadPlotly) return;
  window.calibadPlotly = async () => {
    if (window.Plotly) return window.Plotly;
    const src = addressOf(await plotly());
    await new Promise((onload, onerror) => {
      document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
    });
    return window.Plotly;
  };
  const { css, modules } = JSON.parse(new TextDecoder().decode(data));

  // Blobs have no folder, so each relative import is pointed at its module's own blob.
  const addresses = {};
  const link = (name) =>
    (addresses[name] ??= addressOf(
      modules[name].replace(/from "\.\/(\w+\.js)"/g, (_, other) => `from "${link(other)}"`),
    ));
  const host = link("host.js");
  // Asked for together, they do not each wait for the one that imports them.
  const preload = (href) => Object.assign(document.createElement("link"), { rel: "modulepreload", href });
  const style = Object.assign(document.createElement("style"), { textContent: css });
  document.head.append(style, ...Object.values(addresses).map(preload));
  window.calibad = await import(host);
  window.dispatchEvent(new Event("calibad-loaded"));
}
