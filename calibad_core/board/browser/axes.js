// What Plotly is asked to draw: the axes and colour bars on screen, everything in a download.

import { isoDate } from "./scale.js";

const CLEAR = "rgba(0,0,0,0)";

const rangeOf = (ends, { type }) => ends.map({ log: Math.log10, date: isoDate }[type] ?? Number);

function zoomed(layout, zoom, fontSize) {
  const axis = (name) => ({
    ...layout[`${name}axis`],
    ...(zoom[name] && { range: rangeOf(zoom[name], layout[`${name}axis`]) }),
    title: { ...layout[`${name}axis`].title, font: { size: fontSize + 1 } },
  });
  return { ...layout, font: { ...layout.font, size: fontSize }, xaxis: axis("x"), yaxis: axis("y") };
}

const forPlotly = (values, axis) =>
  Array.from(values, (v) => (!Number.isFinite(v) ? null : axis.type === "date" ? isoDate(v) : v));

const whole = (trace, { xaxis, yaxis }) => ({
  ...trace,
  x: forPlotly(trace.x, xaxis),
  y: forPlotly(trace.y, yaxis),
});

/** Two invisible corners that let Plotly choose any range that the figure leaves open. */
function corners(traces, layout) {
  const extent = (name) => {
    const { range, type } = layout[`${name}axis`];
    if (range) return [0, 0];
    let [low, high] = [Infinity, -Infinity];
    for (const trace of traces) {
      const floor = name === "y" && trace.fill === "tozeroy" ? [0] : [];
      for (const value of [...trace[name], ...floor]) {
        if (!Number.isFinite(value) || (type === "log" && value <= 0)) continue;
        [low, high] = [Math.min(low, value), Math.max(high, value)];
      }
    }
    return [low, high];
  };
  return whole({ type: "scatter", mode: "lines", opacity: 0, x: extent("x"), y: extent("y") }, layout);
}

/** The figure without its painted marks. It seldom changes during a drag. */
export function skeleton({ data, layout }, zoom, fontSize, size) {
  const colourBars = data
    .filter((trace) => trace.showscale)
    .map(({ zmin, zmax, colorscale, colorbar }) => ({
      type: "scatter",
      mode: "markers",
      x: [null],
      y: [null],
      marker: { color: [zmin], cmin: zmin, cmax: zmax, colorscale, colorbar, showscale: true },
    }));
  const margins = Object.entries(layout.margin).map(([side, px]) => [side, (px * fontSize) / 12]);
  return {
    data: [corners(data, layout), ...colourBars],
    layout: {
      ...zoomed(layout, zoom, fontSize),
      ...size,
      margin: Object.fromEntries(margins),
      shapes: [],
      showlegend: false,
      paper_bgcolor: CLEAR,
      plot_bgcolor: CLEAR,
    },
  };
}

export function download({ figure: { data, layout }, title }, zoom, filename) {
  const text = title.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const complete = {
    data: data.map((trace) => whole(trace, layout)),
    layout: {
      ...zoomed(layout, zoom, 14),
      font: { ...layout.font, size: 14, family: "Arial, sans-serif" }, // images see no web fonts
      title: { text, x: 0.02, y: 0.97 },
      margin: { l: 70, r: 30, t: 80, b: 60 },
    },
  };
  return Plotly.downloadImage(complete, { format: "png", width: 800, height: 520, scale: 2, filename });
}
