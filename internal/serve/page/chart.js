// Draws a prediction in an SVG element. Values are numbers: a date is Unix seconds, and a label is
// its place in the column's list.

export const DAY = 86400;

export function isoDate(seconds) {
  return new Date(Math.round(seconds) * 1000).toISOString().slice(0, 19);
}

function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find(factor => factor * power >= rough);
}

function multiples(low, high, step) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

function dateTicks(low, high, rough) {
  const step = [1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, DAY, 2 * DAY, 3 * DAY, 5 * DAY, 7 * DAY, 14 * DAY, 21 * DAY].find(s => s >= rough);
  if (step) {
    const [from, to] = step >= DAY ? [0, 10] : step >= 60 ? [5, 16] : [11, 19];
    return multiples(low, high, step).map(at => [at, isoDate(at).slice(from, to).replace("T", " ")]);
  }
  const month = at => new Date(at * 1000).getUTCFullYear() * 12 + new Date(at * 1000).getUTCMonth();
  const months = [1, 2, 3, 4, 6].find(m => m * 30 * DAY >= rough) ?? 12 * Math.max(1, roundStep(rough / (365 * DAY)));
  return multiples(month(low), month(high), months).map(m => Date.UTC(Math.floor(m / 12), m % 12) / 1000)
    .filter(at => at >= low).map(at => [at, isoDate(at).slice(0, months < 12 ? 7 : 4)]);
}

// ticks returns at most about so many pairs of a value and its text.
function ticks({ column, low, high }, most) {
  const rough = (high - low) / most;
  if (column.kind === "date") return dateTicks(low, high, rough);
  if (column.kind === "label") {
    return multiples(low, high, Math.ceil(rough)).map(at => [at, column.labels[at].slice(0, 12)]);
  }
  const step = roundStep(rough), decimals = Math.max(0, -Math.floor(Math.log10(step)));
  return multiples(low, high, step).map(at => [at, decimals > 8 || step > 1e11 ? at.toExponential(1) : at.toFixed(decimals)]);
}

function shape(parent, tag, attributes, text) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined) node.textContent = text;
  return parent.appendChild(node);
}

// draw replaces what svg shows. It returns the maps from values to pixels, and back.
export function draw(svg, { across, up, xs, bands, median, curves, marks }) {
  const { width, height } = svg.getBoundingClientRect();
  const longest = list => 7.5 * Math.max(1, ...list.map(([, text]) => text.length));
  const upTicks = ticks(up, 7), tickWidth = longest(ticks(across, 6));
  const left = Math.max(longest(upTicks) + 10, tickWidth / 2), right = width - tickWidth / 2 - 2, top = 30, bottom = height - 44;
  const px = x => left + (x - across.low) / (across.high - across.low) * (right - left);
  const py = y => bottom - (y - up.low) / (up.high - up.low) * (bottom - top);

  svg.replaceChildren();
  for (const [at, text] of upTicks) {
    shape(svg, "line", { class: "rule", x1: left, x2: right, y1: py(at), y2: py(at) });
    shape(svg, "text", { x: left - 6, y: py(at) + 4, "text-anchor": "end" }, text);
  }
  for (const [at, text] of ticks(across, Math.min(12, Math.max(2, (right - left) / (tickWidth + 10))))) {
    shape(svg, "line", { class: "rule", x1: px(at), x2: px(at), y1: top, y2: bottom });
    shape(svg, "text", { x: px(at), y: bottom + 18, "text-anchor": "middle" }, text);
  }
  shape(svg, "text", { class: "name", x: 0, y: 16 }, up.column.name);
  shape(svg, "text", { class: "name", x: (left + right) / 2, y: height - 5, "text-anchor": "middle" }, across.column.name);

  // An inner svg clips what leaves the axes. Labels have no order, so each gets a step of its own.
  const box = [left, top, right - left, bottom - top];
  const area = shape(svg, "svg", { x: left, y: top, width: box[2], height: box[3], viewBox: box.join(" ") });
  const sides = across.column.kind === "label" ? [-0.5, 0.5] : [0];
  const points = ys => xs.flatMap((x, i) => sides.map(side => `${px(x + side).toFixed(1)},${py(ys[i]).toFixed(1)}`));
  for (const [low, high, kind = ""] of bands) {
    shape(area, "polygon", { class: "band " + kind, points: [...points(low), ...points(high).reverse()].join(" ") });
  }
  for (const curve of curves) shape(area, "polyline", { class: "curve", points: points(curve).join(" ") });
  if (median) shape(area, "polyline", { class: "median", points: points(median).join(" ") });
  for (const { x, y, elsewhere } of marks.filter(({ x }) => x >= across.low && x <= across.high)) {
    shape(svg, "circle", { class: elsewhere ? "observation elsewhere" : "observation", cx: px(x), cy: py(y), r: 6 });
  }
  return {
    px, py,
    x: pixel => across.low + (pixel - left) / (right - left) * (across.high - across.low),
    y: pixel => up.low + (bottom - pixel) / (bottom - top) * (up.high - up.low),
  };
}
