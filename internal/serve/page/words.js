// Puts an answer into sentences, with the digits that its intervals warrant.

import { cellOf, numberIn } from "./cells.js";
import { columnNamed, model } from "./model.js";

export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function percent(chance) {
  if (chance < 0.005) return "under 1%";
  return chance >= 0.995 ? "over 99%" : `${Math.round(100 * chance)}%`;
}

// rounder keeps two digits of the deviation, which is about half the shorter arm of the 90% interval.
export function rounder(y, row) {
  const [low, median, high] = [0.05, 0.5, 0.95].map((level) => row[`${y.name}_q${level}`]);
  const arm = Math.min(median - low, high - median) || high - low || y.step || Math.abs(median) || 1;
  const decimals = 1 - Math.floor(Math.log10(arm / 2));
  const unit = y.duration ? " s" : "";
  return (value) => {
    // On a log scale, a value far under the median still has two digits of its own.
    const own = y.transform === "log" && value === low && low > 0 ? Math.max(decimals, 1 - Math.floor(Math.log10(low))) : decimals;
    if (own > 20) return value.toPrecision(3) + unit;
    return (own > 0 ? value.toFixed(own) : String(Math.round(value / 10 ** -own) * 10 ** -own)) + unit;
  };
}

// byChance returns pairs of a label and its chance, the likeliest first.
export const byChance = (y, row) => y.labels.map((label) => [label, row[`${y.name}_p_${label}`]]).sort((a, b) => b[1] - a[1]);

function prediction(y, row) {
  if (y.labels) {
    const [first, ...others] = byChance(y, row)
      .slice(0, 5)
      .map(([label, chance]) => `${label} (${percent(chance)})`);
    return `${y.name} is most likely ${first}, then ${others.join(", ")}.`;
  }
  const round = rounder(y, row);
  const [low, median, high] = [0.05, 0.5, 0.95].map((level) => (y.step ? String : round)(row[`${y.name}_q${level}`]));
  const mean = y.step && row[`${y.name}_mean`] !== null ? ` Its mean is ${round(row[`${y.name}_mean`])}.` : "";
  return `${y.name} is about ${median} (90%: ${low} to ${high}).${mean}`;
}

export function pointSentences({ x, point, here, rows, start }) {
  const place = [...new Set([model.order ?? x.name, x.name])].map((name) => `${name} ${point[name] || "unknown"}`).join(" and ");
  const count = rows.filter((row) => model.y.some(({ name }) => row[name])).length;
  const source = count ? `from ${plural(count, "reading")}` : `with no readings yet${start ? ` and a start at ${start}` : ""}`;
  return [`At ${place}, ${source}:`, ...model.y.map((y) => prediction(y, here))];
}

function crossing({ y, side, limit, when }) {
  if (!when) return "Add a reading to see when it passes the limit.";
  if (when.refusal) return `No time can be given: ${when.refusal}.`;
  const [row, order] = [when.rows[0], columnNamed(model.order)];
  const time = (suffix) => (row[order.name + suffix] === null ? undefined : cellOf(order, numberIn(order, String(row[order.name + suffix]))));
  const [last, early, median, late] = ["_last", "_q0.05", "_q0.5", "_q0.95"].map(time);
  const goes = `go ${side} ${cellOf(y, limit)}`;
  const reach = "as far ahead as the model was trained";
  if (median === last) return `${y.name} is probably ${side} the limit already, at ${order.name} ${last}.`;
  if (late) return `${y.name} should first ${goes} at about ${order.name} ${median} (90%: ${early} to ${late}).`;
  const chance = `The chance that ${y.name} will ${goes}, ${reach}, is ${percent(row.p_crossed)}.`;
  if (median) return `${y.name} should first ${goes} at about ${order.name} ${median} (90%: ${early} or later). ${chance}`;
  return early ? `${chance} It is unlikely before ${order.name} ${early}.` : chance;
}

export function limitSentences(answer) {
  const { y, here, side, limit } = answer;
  if (Number.isNaN(limit)) return [];
  const atPoint = `At the point, a reading is ${side} the limit with a chance of ${percent(here[`${y.name}_p_${side}`])}.`;
  return model.order ? [crossing(answer), atPoint] : [atPoint];
}
