// Chooses how far the axes reach, and the places at which to predict.

import { Fault } from "./api.js";
import { DAY } from "./cells.js";
import { model } from "./model.js";
import { leastStep, monthOf, multiples, ticks } from "./ticks.js";

const MOST_PLACES = 400;
const MOST_LABELS = 100;

export const extent = (values) => values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);

function usualGap(times) {
  const gaps = times.slice(1).map((time, i) => time - times[i]);
  return gaps.sort((a, b) => a - b)[(gaps.length - 1) >> 1];
}

// horizonAfter is that of the model of series that forecasts from some times, if one does.
const horizonAfter = (times) => model.horizon || (times.at(-1) >= model.reach && model.onward);

// trainedRange ends where few tasks of training went on, and is short enough for a week's pattern to show.
function trainedRange(x) {
  const reach = x.name === model.order && !model.horizon ? model.reach : undefined;
  if (reach && model.relative) return [x.min, x.min + reach];
  const end = reach > x.min ? reach : x.max;
  const longest = x.seasons?.includes("week") ? (x.seasons.includes("day") ? 7 : 56) * DAY : Infinity;
  return [Math.max(x.min, end - longest), end];
}

// fittedRange takes in the readings, whose different times are in order, with room to forecast.
function fittedRange(x, times) {
  const [low, high] = trainedRange(x);
  if (times.length === 0) return [low, high];
  const [first, last, orders] = [times[0], times.at(-1), x.name === model.order];
  const gap = usualGap(times) ?? Math.max((high - low) / 50, leastStep(x));
  const steps = orders && (horizonAfter(times) || Math.ceil(model.window / 3));
  if (steps) return [Math.max(first, last - Math.max(8 * steps, 60) * gap), last + (steps + 0.5) * gap];
  const ahead = orders && model.forecast ? gap : 0;
  if (orders && model.relative) return [first, Math.max(first + high - low, last + ahead)];
  if (x.kind === "date") return [first - gap, last + Math.max((last - first) / 2, 7 * gap)];
  return [Math.min(low, first), Math.max(high, last + ahead)];
}

// calendarPlaces go on in the readings' own steps: by months, by weekdays or evenly.
function calendarPlaces({ column, low, high }, times) {
  const [last, gap] = [times.at(-1), usualGap(times)];
  const date = (time) => new Date(time * 1000);
  const stride = Math.ceil((high - low) / gap / MOST_PLACES);
  const steps = multiples((low - last) / gap - 1, (high - last) / gap + 1, stride);
  const monthEnds = times.every((time) => date(time + DAY).getUTCDate() === 1);
  if (column.kind === "date" && (monthEnds || times.every((time) => date(time).getUTCDate() === date(last).getUTCDate())) && gap >= 28 * DAY) {
    const [months, shift] = [Math.round(gap / (30.44 * DAY)), monthEnds ? DAY : 0];
    return steps.map((step) => date(last + shift).setUTCFullYear(0, monthOf(last + shift) + step * months) / 1000 - shift);
  }
  const weekday = (time) => date(time).getUTCDay() % 6 !== 0;
  const weekdaysOnly = column.kind === "date" && gap === DAY && times.length >= 10 && times.every(weekday);
  return steps.map((step) => last + step * gap).filter((time) => !weekdaysOnly || weekday(time));
}

// labelAxis puts first, if there are too many labels, those that are in use.
function labelAxis(x, used) {
  const all = (x.labels ?? []).map((_, i) => i);
  return { column: x, places: all.length > MOST_LABELS ? [...new Set([...used, ...all])].slice(0, MOST_LABELS) : all };
}

// inputAxis lays out an x that has some values in use. An end that is NaN is chosen to fit them. Next is
// the place to ask about until the user names one.
export function inputAxis(x, used, from, to) {
  const times = [...new Set(used.filter(Number.isFinite))].sort((a, b) => a - b);
  if (x.kind === "label") return labelAxis(x, times);
  if (from >= to) throw new Fault("input", "it must come after From", { field: "to" });
  let [low, high] = fittedRange(x, times);
  const width = high - low || (x.kind === "date" ? DAY : Math.abs(low) || 1);
  if (!Number.isNaN(from)) low = from;
  if (!Number.isNaN(to)) high = to;
  if (low >= high) [low, high] = Number.isNaN(to) ? [low, low + width] : [high - width, high];

  const axis = { column: x, low, high };
  const series = x.name === model.order && horizonAfter(times) > 0 && times.length > 0;
  const regular = times.length > 1 && (series || (x.kind === "date" && (high - low) / usualGap(times) >= 8));
  let places = regular ? calendarPlaces(axis, times) : ticks(axis, 120).map(([at]) => at);
  places = places.filter((at) => at >= low && at <= high && !(series && at <= times.at(-1)));
  const later = x.name === model.order && model.forecast ? places.find((at) => at > times.at(-1)) : undefined;
  return { ...axis, places, next: later ?? places[places.length >> 1] ?? high };
}

// outputAxis shows all of the core values, and as much of the outer ones as leaves those readable.
export function outputAxis(y, core, outer) {
  const [least, most] = extent([...core, ...outer].filter(Number.isFinite));
  const log = Boolean(y.transform) && least > 0 && most > 100 * least;
  const [warp, unwarp] = log ? [Math.log, Math.exp] : [Number, Number];
  const [from, to] = extent(core.filter(Number.isFinite)).map(warp);
  if (from > to) return { column: y, low: y.min, high: y.max + 1 };
  const room = to - from || Infinity;
  const [low, high] = [Math.max(warp(least), from - room), Math.min(warp(most), to + room)];
  const margin = (high - low || Math.abs(high) || 1) / 20;
  return { column: y, low: unwarp(low - margin), high: unwarp(high + margin), log };
}
