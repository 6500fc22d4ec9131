// Shows the parts that sum to the prediction at the point.

import { $, element } from "./dom.js";
import { model } from "./model.js";
import { byChance, rounder } from "./words.js";

export function showWhy({ y, here, point, why }) {
  if (why.refusal) {
    $("why").replaceChildren(`It cannot be explained: ${why.refusal}.`);
    return;
  }
  const [row] = why.rows;
  const label = y.labels && byChance(y, here)[0][0];
  const [stem, total] = y.labels ? [`${y.name}_p_${label}`, `Chance that ${y.name} is ${label}`] : [y.name, `Expected ${y.name} (the mean)`];
  const round = y.labels ? (chance) => `${(100 * chance).toFixed(1)}%` : rounder(y, here);
  const parts = [
    ...model.x.map(({ name }) => [`${name} = ${point[name] || "unknown"}`, row[`${stem}_from_${name}`]]),
    ...[...model.events, ...model.past].map(({ name }) => [name, row[`${stem}_from_${name}`]]),
    ["The readings", row[`${stem}_from_context`]],
  ].sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));

  const line = (className, name, text, ...bar) =>
    element("tr", { className }, element("th", { scope: "row" }, name), element("td", {}, text), element("td", {}, ...bar));
  const partLine = ([name, value]) => {
    const bar = element("div", { className: value > 0 ? "bar raises" : "bar" });
    const half = (50 * Math.abs(value)) / (Math.abs(parts[0][1]) || 1);
    Object.assign(bar.style, { width: `${half}%`, marginLeft: `${value > 0 ? 50 : 50 - half}%` });
    return line("", name, (value < 0 ? "−" : "+") + round(Math.abs(value)), bar);
  };
  const sum = line("sum", total, round(row[y.labels ? stem : `${stem}_mean`]));
  $("why").replaceChildren(element("table", {}, line("", "Average in training", round(row[`${stem}_base`])), ...parts.map(partLine), sum));
}
