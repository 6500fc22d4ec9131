// Draws a scene, and finds what a click on it means.

import { element } from "./dom.js";
import { ticks } from "./ticks.js";

const REACH = 12; // pixels from a reading at which a click still means it
const STRIP_HEIGHT = 30;

function shape(parent, tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// scale maps an axis onto pixels. Its invert maps back.
function scale({ low, high, log }, from, to) {
  const [warp, unwarp] = log ? [Math.log, Math.exp] : [Number, Number];
  const slope = (to - from) / (warp(high) - warp(low));
  return Object.assign((value) => from + slope * (warp(value) - warp(low)), { invert: (pixel) => unwarp(warp(low) + (pixel - from) / slope) });
}

const textWidth = (list) => 9.5 * Math.max(0, ...list.map(([, text]) => text.length));

function drawMark(svg, { side, sideways, elsewhere }, x, y, radius) {
  const kind = elsewhere ? "reading elsewhere" : "reading";
  if (!side) return shape(svg, "circle", { class: kind, cx: x, cy: y, r: radius });
  const turn = (sideways ? 90 : 0) + (side < 0 ? 180 : 0);
  return shape(svg, "polygon", { class: kind, points: "0,-7 7,5 -7,5", transform: `translate(${x} ${y}) rotate(${turn})` });
}

function drawLane(chart, lane, { px, left, right, height, acrossTicks, upTicks }) {
  chart.append(element("div", { className: lane.asked ? "asked" : "" }, lane.name));
  const svg = shape(chart, "svg", { height });
  const py = scale(lane.up, height, upTicks.length ? 8 : 0);
  for (const [at, text] of upTicks) {
    shape(svg, "line", { class: "rule", x1: left, x2: right, y1: py(at), y2: py(at) });
    shape(svg, "text", { x: left - 8, y: py(at) + 4, "text-anchor": "end" }, text);
  }
  for (const [at] of acrossTicks) shape(svg, "line", { class: "rule", x1: px(at), x2: px(at), y1: 0, y2: height });
  const clipped = shape(svg, "svg", { x: left, width: right - left, height, viewBox: `${left} 0 ${right - left} ${height}` });
  for (const { kind, closed, points } of lane.shapes) {
    const pixels = points.map(([x, y]) => [px(x), py(y)]).filter(([x, y]) => Number.isFinite(x + y));
    if (pixels.length > 0) shape(clipped, closed ? "polygon" : "polyline", { class: kind, points: pixels.join(" ") });
  }
  for (const mark of lane.marks) drawMark(svg, mark, px(mark.x), py(mark.y), lane.marks.length > 60 ? 3 : 5);
  return { ...lane, svg, py };
}

function drawAxis(chart, name, { px, acrossTicks }) {
  const svg = shape(chart, "svg", { height: 22 });
  for (const [at, text] of acrossTicks) shape(svg, "text", { x: px(at), y: 17, "text-anchor": "middle" }, text);
  chart.append(element("div", { className: "name" }, name));
}

// draw replaces what the chart shows. It returns a function that gives, for a click, the cells at that place and
// the index of the nearest reading within reach.
export function draw(chart, { across, lanes }) {
  const width = Math.max(chart.clientWidth, 200);
  const upTicks = lanes[0]?.up.column ? ticks(lanes[0].up, 7) : [];
  const tickWidth = Math.max(textWidth(ticks(across, 6)), 16);
  const [left, right] = [Math.max(textWidth(upTicks) + 10, tickWidth / 2), width - tickWidth / 2];
  const acrossTicks = ticks(across, Math.min(12, Math.max(2, (right - left) / (tickWidth + 12))));
  const height = lanes[0]?.up.column ? Math.min(340, 0.7 * width) : Math.max(STRIP_HEIGHT, Math.min(70, 240 / lanes.length));
  const frame = { px: scale(across, left, right), left, right, height, acrossTicks, upTicks };

  chart.replaceChildren();
  if (lanes.length > 8) drawAxis(chart, across.column.name, frame);
  const drawn = lanes.map((lane) => drawLane(chart, lane, frame));
  drawAxis(chart, across.column.name, frame);

  return ({ clientX, clientY }) => {
    const lane = drawn.find(({ svg }) => clientY <= svg.getBoundingClientRect().bottom);
    if (!lane) return {};
    const corner = lane.svg.getBoundingClientRect();
    const [x, y] = [clientX - corner.left, clientY - corner.top];
    const distance = (mark) => Math.hypot(frame.px(mark.x) - x, lane.py(mark.y) - y);
    const [nearest] = lane.marks.filter((mark) => distance(mark) < REACH).sort((a, b) => distance(a) - distance(b));
    const inside = x >= left - REACH && x <= right + REACH && y >= 0;
    return { index: nearest?.index, cells: inside ? lane.cellsAt(frame.px.invert(x), lane.py.invert(y)) : undefined };
  };
}
