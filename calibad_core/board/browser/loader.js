// Installs plotly.js, the style sheets and the modules, all from the bytes of bundle.py.

const addressOf = (code) => URL.createObjectURL(new Blob([code], { type: "text/javascript" }));

export default async function ({ data }) {
  if (!data?.length || window.calibadLoading) return;
  window.calibadLoading = true;
  const { plotly, css, modules } = JSON.parse(new TextDecoder().decode(data));

  // Blobs have no folder, so each relative import is pointed at its module's own blob.
  const addresses = {};
  const link = (name) =>
    (addresses[name] ??= addressOf(
      modules[name].replace(/from "\.\/(\w+\.js)"/g, (_, other) => `from "${link(other)}"`),
    ));

  document.head.append(Object.assign(document.createElement("style"), { textContent: css }));
  await new Promise((onload, onerror) => {
    const script = { src: addressOf(plotly), onload, onerror };
    document.head.append(Object.assign(document.createElement("script"), script));
  });
  window.calibad = await import(link("host.js"));
  window.dispatchEvent(new Event("calibad-loaded"));
}
