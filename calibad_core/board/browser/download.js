// A figure as a PNG file, drawn by Plotly with its title and legend.

import { isoDate } from "./scale.js";

const FONT_SIZE = 14;

const rangeOf = (ends, { type }) => ends.map({ log: Math.log10, date: isoDate }[type] ?? Number);

const forPlotly = (values, axis) =>
  Array.from(values, (v) => (!Number.isFinite(v) ? null : axis.type === "date" ? isoDate(v) : v));

export async function download({ figure: { data, layout }, title }, zoom, filename) {
  const text = title.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const zoomed = (axis, ends) => ({
    ...axis,
    ...(ends && { range: rangeOf(ends, axis) }),
    title: { ...axis.title, font: { size: FONT_SIZE + 1 } },
  });
  const { xaxis, yaxis } = layout;
  const complete = {
    data: data.map((trace) => ({ ...trace, x: forPlotly(trace.x, xaxis), y: forPlotly(trace.y, yaxis) })),
    layout: {
      ...layout,
      xaxis: zoomed(xaxis, zoom.x),
      yaxis: zoomed(yaxis, zoom.y),
      font: { ...layout.font, size: FONT_SIZE, family: "Arial, sans-serif" }, // images see no web fonts
      title: { text, x: 0.02, y: 0.97 },
      margin: { l: 70, r: 30, t: 80, b: 60 },
    },
  };
  const plotly = await window.calibadPlotly();
  return plotly.downloadImage(complete, { format: "png", width: 800, height: 520, scale: 2, filename });
}
