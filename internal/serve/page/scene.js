// Turns an answer into lanes that share a horizontal axis. A lane has a name, an axis up, shapes, marks for
// readings, and a function that gives the cells which a place in it stands for.

import { outputAxis } from "./axes.js";
import { cellOf, numberIn } from "./cells.js";
import { model } from "./model.js";
import { roundStep } from "./ticks.js";

const STRIP = { low: 0, high: 1 };
const area = (kind, xs, lows, highs) => ({ kind, closed: true, points: [...xs.map((x, i) => [x, lows[i]]), ...xs.map((x, i) => [x, highs[i]]).reverse()] });
const box = (kind, from, to) => area(kind, [from, to], [0.15, 0.15], [0.85, 0.85]);
const line = (kind, xs, ys) => ({ kind, points: xs.map((x, i) => [x, ys[i]]) });
const upright = (kind, x, { low, high }) => line(kind, [x, x], [low, high]);

// readingsOf returns the rows that have both coordinates. One is elsewhere if another x differs from the point's.
function readingsOf({ rows, point, x, y }) {
  const sideOf = (row) => ({ "<": -1, ">": 1 })[row[y.name][0]] ?? { 1: -1, 2: 1, "-1": 1 }[row[y.flag]];
  const place = (row, index) => ({
    index,
    x: numberIn(x, row[x.name]),
    y: numberIn(y, row[y.name]),
    side: y.labels ? undefined : sideOf(row),
    elsewhere: model.x.some(({ name, varies }) => varies && name !== x.name && row[name] !== point[name]),
  });
  return rows.map(place).filter((reading) => Number.isFinite(reading.x + reading.y));
}

// nearestInput gives a place that the chart predicts, or else a round value.
function nearestInput({ column, low, high, places }, at) {
  const step = roundStep((high - low) / 200);
  const near = (best, place) => (Math.abs(place - at) < Math.abs(best - at) ? place : best);
  return cellOf(column, places.length ? places.reduce(near) : step * Math.round(at / step));
}

// nearestOutput gives a value that y can take, with no more digits than a click can mean.
function nearestOutput({ column, low, high, log }, at) {
  const [step, origin] = column.step ? [column.step, column.min] : [10 ** Math.floor(Math.log10((log ? at : high - low) / 100)), 0];
  const value = origin + step * Math.round((at - origin) / step);
  return cellOf(column, Math.min(Math.max(value, column.low?.value ?? -Infinity), column.high?.value ?? Infinity));
}

const quantiles = ({ along, y }) => [0.05, 0.25, 0.5, 0.75, 0.95].map((level) => along.map((row) => row[`${y.name}_q${level}`] ?? NaN));

function numberAxis(answer, readings) {
  const [least, lower, , upper, most] = quantiles(answer);
  return outputAxis(answer.y, [...readings.map(({ y }) => y), ...lower, ...upper, answer.limit], [...least, ...most]);
}

function eventBars({ rows, x }, { low, high, log }) {
  const top = log ? low * (high / low) ** 0.08 : low + 0.08 * (high - low);
  const given = rows.filter((row) => x.name === model.order && model.events.some((event) => numberIn(event, row[event.name])));
  return given.map((row) => upright("event", numberIn(x, row[x.name]), { low, high: top }));
}

function numberByNumber(answer, readings) {
  const { x, y, axis, point, limit } = answer;
  const [least, lower, median, upper, most] = quantiles(answer);
  const [up, xs] = [numberAxis(answer, readings), axis.places];
  const curves = Object.values(Object.groupBy(answer.curves, (row) => row.sample));
  const shapes = [
    area("band", xs, least, most),
    area("band", xs, lower, upper),
    ...curves.map((rows) =>
      line(
        "curve",
        xs,
        rows.map((row) => row[`${y.name}_sample`]),
      ),
    ),
    line("median", xs, median),
    line("limit", [axis.low, axis.high], [limit, limit]),
    upright("cursor", numberIn(x, point[x.name]), up),
    ...eventBars(answer, up),
  ];
  const cellsAt = (across, height) => ({ [x.name]: nearestInput(axis, across), [y.name]: nearestOutput(up, height) });
  return { across: axis, lanes: [{ name: y.name, up, shapes, marks: readings, cellsAt }] };
}

function labelByNumber(answer, readings) {
  const { x, y, axis, point, along } = answer;
  const lane = (label, place) => ({
    name: label,
    up: STRIP,
    shapes: [
      area("track", [axis.low, axis.high], [0, 0], [1, 1]),
      area(
        "chance",
        axis.places,
        along.map(() => 0),
        along.map((row) => row[`${y.name}_p_${label}`]),
      ),
      upright("cursor", numberIn(x, point[x.name]), STRIP),
      ...eventBars(answer, STRIP),
    ],
    marks: readings.filter((reading) => reading.y === place).map((reading) => ({ ...reading, y: 0.5 })),
    cellsAt: (across) => ({ [x.name]: nearestInput(axis, across), [y.name]: label }),
  });
  return { across: axis, lanes: y.labels.map(lane) };
}

// byLabel gives each label of x a lane, so that y runs across and there is room for any name.
function byLabel({ x, y, axis, point }, readings, across, shapesOf, cellAt) {
  const lane = (place, i) => ({
    name: x.labels[place],
    asked: place === numberIn(x, point[x.name]),
    up: STRIP,
    shapes: shapesOf(i),
    marks: readings.filter((reading) => reading.x === place).map((reading) => ({ ...reading, x: reading.y, y: 0.5, sideways: true })),
    cellsAt: (at) => ({ [x.name]: x.labels[place], [y.name]: cellAt(at) }),
  });
  return { across, lanes: axis.places.map(lane) };
}

function numberByLabel(answer, readings) {
  const [least, lower, median, upper, most] = quantiles(answer);
  const across = numberAxis(answer, readings);
  const shapesOf = (i) => [
    box("band", least[i], most[i]),
    box("band", lower[i], upper[i]),
    upright("median", median[i], STRIP),
    upright("limit", answer.limit, STRIP),
  ];
  return byLabel(answer, readings, across, shapesOf, (at) => nearestOutput(across, at));
}

function labelByLabel(answer, readings, chosen) {
  const { y, along } = answer;
  const label = y.labels.includes(chosen) ? chosen : y.labels.at(-1);
  const across = { column: { name: `chance that ${y.name} is ${label}`, percent: true }, low: 0, high: 1 };
  const shapesOf = (i) => [box("track", 0, 1), box("chance", 0, along[i][`${y.name}_p_${label}`])];
  const outcomes = readings.map((reading) => ({ ...reading, y: Number(y.labels[reading.y] === label) }));
  const other = y.labels.length === 2 ? y.labels.find((own) => own !== label) : label;
  return byLabel(answer, outcomes, across, shapesOf, (at) => (at < 0.5 ? other : label));
}

// sceneOf also returns the sentences that explain the chart.
export function sceneOf(answer, label) {
  const { x, y, axis } = answer;
  const all = readingsOf(answer);
  const byLabels = x.kind === "label";
  const readings = all.filter((reading) => (byLabels ? axis.places.includes(reading.x) : reading.x >= axis.low && reading.x <= axis.high));
  const build = byLabels ? (y.labels ? labelByLabel : numberByLabel) : y.labels ? labelByNumber : numberByNumber;
  const key = [
    y.labels ? "Each row is filled as far as its chance." : "The line is the median; the bands should hold 50% and 90% of readings.",
    y.labels && byLabels && "A reading is at 100% if it was that label, and else at 0%.",
    readings.some((reading) => reading.elsewhere) && "Faint dots were read at other values of the inputs.",
    readings.some((reading) => reading.side) && "A triangle points to where the true value lies.",
    x.name === model.order && model.events.length > 0 && "Bars at the foot are events.",
    readings.length < all.length && `Readings off the chart: ${all.length - readings.length}.`,
    byLabels && axis.places.length < x.labels?.length && `It shows ${axis.places.length} of ${x.labels.length} labels.`,
  ];
  return { ...build(answer, readings, label), key: key.filter(Boolean).join(" ") };
}
