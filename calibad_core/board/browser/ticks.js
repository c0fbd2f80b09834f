// Where an axis has its ticks, and what they say. A tick is a value, and the lines of its label.

import { unescaped } from "./dom.js";
import { DAY_MS } from "./scale.js";

const [SECOND, MINUTE, HOUR] = [1000, 60000, 3600000];
const times = (unit, counts) => counts.map((count) => count * unit);
const CLOCK_STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...times(SECOND, [1, 2, 5, 15, 30]),
  ...times(MINUTE, [1, 2, 5, 15, 30]),
  ...times(HOUR, [1, 2, 3, 6, 12]),
  ...times(DAY_MS, [1, 2, 7, 14]),
];
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const MONTH_DAYS = 365.25 / 12;
/** Numbers from 0.0001 are written out, unless ticks are a million apart. */
const [LEAST_PLAIN_POWER, MOST_PLAIN_POWER] = [-4, 6];
/** Beyond those, millions, billions and trillions have letters. */
const LARGE = { 2: "M", 3: "B", 4: "T" };
/** An axis between these may be of years, which have no comma. */
const YEARS = [1000, 2500];
/** With more decades than this to a tick, 2 and 5 have no room between the powers of ten. */
const CROWDED_DECADES = 0.45;

const powerOf = (value) => Math.floor(Math.log10(Math.abs(value)) + 1e-9);

/** The least of 1, 2 or 5 times a power of ten that is at least `rough`. */
const roundStep = (rough) => times(10 ** powerOf(rough), [1, 2, 5, 10]).find((step) => step >= rough);

function multiples(step, low, high) {
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, i) => (first + i) * step);
}

/** With the digits that tell it from a neighbour one `step` away. */
function numberLabel(value, step, mayBeYear = false) {
  if (!value) return "0";
  const [power, last] = [powerOf(value), powerOf(step)];
  const rounded = (number) => Number(number.toPrecision(Math.min(17, Math.max(1, power - last + 1))));
  const sign = value < 0 ? "−" : "";
  if (power >= LEAST_PLAIN_POWER && last < MOST_PLAIN_POWER) {
    const digits = String(rounded(Math.abs(value)));
    return sign + (mayBeYear ? digits : digits.replace(/(?<!\..*)\B(?=(\d{3})+(\.|$))/g, ","));
  }
  const thousands = Math.floor(power / 3);
  if (LARGE[thousands]) return `${sign}${rounded(Math.abs(value) / 1000 ** thousands)}${LARGE[thousands]}`;
  const mantissa = rounded(Math.abs(value) / 10 ** power);
  const raised = String(power).replace(/./g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit] ?? "⁻");
  return `${sign}${mantissa === 1 ? "" : `${mantissa}×`}10${raised}`;
}

function linearTicks(low, high, count, say) {
  const step = roundStep((high - low) / count);
  return multiples(step, low, high).map((value) => ({ value, lines: [say(value, step)] }));
}

function logTicks(low, high, count, say) {
  const [first, last] = [Math.log10(low), Math.log10(high)];
  if (last - first < 1) return linearTicks(low, high, count, say);
  const decades = (last - first) / count;
  const digits = decades > CROWDED_DECADES ? [1] : [1, 2, 5];
  return multiples(Math.ceil(decades), Math.floor(first), last)
    .flatMap((power) => times(10 ** power, digits))
    .filter((value) => value >= low * (1 - 1e-9) && value <= high * (1 + 1e-9))
    .map((value) => ({ value, lines: [say(value, value)] }));
}

function monthTicks(low, high, rough) {
  const step = [1, 2, 3, 6, 12].find((months) => months >= rough) ?? 12 * roundStep(rough / 12);
  // Months are counted from the year 0, so that years fall on round numbers.
  const [first, last] = [low, high].map((day) => 12 * 1970 + day / MONTH_DAYS);
  return multiples(step, first - 1, last + 1)
    .map((month) => {
      const year = Math.floor(month / 12);
      const value = new Date(0).setUTCFullYear(year, month % 12) / DAY_MS;
      return { value, lines: [step < 12 ? `${MONTHS[month % 12]} ${year}` : String(year)] };
    })
    .filter(({ value }) => value >= low && value <= high);
}

/** The year, or the day, stands on a second line wherever it changes. */
function dateTicks(low, high, count) {
  const rough = (high - low) / count;
  const step = CLOCK_STEPS.find((milliseconds) => milliseconds >= rough * DAY_MS);
  if (!step) return monthTicks(low, high, rough / MONTH_DAYS);
  const letters = step < SECOND ? "00:00:00.000".length : step < MINUTE ? "00:00:00".length : "00:00".length;
  let previous = "";
  return multiples(step, low * DAY_MS, high * DAY_MS).map((time) => {
    const date = new Date(time);
    const [day, year] = [`${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}`, date.getUTCFullYear()];
    const clock = date.toISOString().split("T")[1].slice(0, letters);
    const [fine, coarse] = step < DAY_MS ? [clock, `${day} ${year}`] : [day, String(year)];
    const lines = coarse === previous ? [fine] : [fine, coarse];
    previous = coarse;
    return { value: time / DAY_MS, lines };
  });
}

/** At most about `count` ticks between two values, for an axis or a colour bar of a figure. */
export function ticksOf({ type, tickvals, ticktext, tickformat }, ends, count) {
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  if (tickvals) {
    const slack = 1e-9 * (high - low);
    return tickvals
      .map((value, i) => ({ value, lines: [unescaped(ticktext[i])] }))
      .filter(({ value }) => value >= low - slack && value <= high + slack);
  }
  if (type === "date") return dateTicks(low, high, count);
  const percent = (value, step) => `${numberLabel(100 * value, 100 * step)}%`;
  const plain = (value, step) => numberLabel(value, step, low > YEARS[0] && high < YEARS[1]);
  const say = tickformat?.endsWith("%") ? percent : plain;
  return (type === "log" ? logTicks : linearTicks)(low, high, count, say);
}
