// Starts an exported page. It is a classic script, since a page on disk cannot import a file.

/* exported start */

async function start(/** @type {string} */ loader, /** @type {string} */ bundle, /** @type {string} */ plotly) {
  const inflate = async (text) => {
    const letters = atob(text);
    const bytes = new Uint8Array(letters.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
  };
  const address = URL.createObjectURL(new Blob([await inflate(loader)], { type: "text/javascript" }));
  const { default: load } = await import(address);
  await load({ data: await inflate(bundle), plotly: () => inflate(plotly) });
  await window.calibad.play(inflate);
}
