// Round values along an axis, which is a column with a low and a high end.

import { DAY, isoTime } from "./cells.js";

const HOUR = 3600;
const TIME_STEPS = [1, 5, 15, 60, 300, 900, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 14 * DAY];

export function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
}

export function multiples(low, high, step) {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, i) => Number(((first + i) * step).toPrecision(14)));
}

export function monthOf(seconds) {
  const date = new Date(seconds * 1000);
  return 12 * date.getUTCFullYear() + date.getUTCMonth();
}

// leastStep is a day for dates with no times, 1 for whole numbers, and otherwise 0.
export function leastStep(column) {
  if (column.kind === "date") return column.min % DAY === 0 && column.max % DAY === 0 ? DAY : 0;
  return column.whole || column.step === 1 ? 1 : 0;
}

function dateTicks({ low, high }, rough) {
  const step = TIME_STEPS.find((own) => own >= rough);
  if (step) {
    const [from, to] = step >= DAY ? [0, 10] : step >= 60 ? [5, 16] : [11, 19];
    return multiples(low, high, step).map((at) => [at, isoTime(at).slice(from, to)]);
  }
  const months = [1, 2, 3, 6].find((own) => own * 31 * DAY >= rough) ?? 12 * Math.max(1, roundStep(rough / (366 * DAY)));
  return multiples(monthOf(low), monthOf(high), months)
    .map((month) => new Date(0).setUTCFullYear(0, month) / 1000)
    .filter((at) => at >= low)
    .map((at) => [at, isoTime(at).slice(0, months < 12 ? 7 : 4)]);
}

function durationTicks({ low, high }, rough) {
  const step = TIME_STEPS.find((own) => own >= rough) ?? DAY * roundStep(rough / DAY);
  const [size, unit] = [
    [DAY, "d"],
    [HOUR, "h"],
    [60, "min"],
    [1, "s"],
  ].find(([own]) => step >= own);
  return multiples(low, high, step).map((at) => [at, `${at / size} ${unit}`]);
}

const short = (value) => (Math.abs(value) >= 1e9 ? value.toExponential() : String(value));

// ticks returns at most about so many pairs of a value and its text.
export function ticks(axis, most) {
  const { column, low, high } = axis;
  const rough = Math.max((high - low) / most, leastStep(column));
  if (axis.log) {
    const [from, to] = [Math.log10(low), Math.log10(high)];
    return multiples(from, to, Math.ceil((to - from) / most)).map((power) => [10 ** power, short(Number(`1e${power}`))]);
  }
  if (column.kind === "date") return dateTicks(axis, rough);
  if (column.duration && high - low > 60) return durationTicks(axis, rough);
  const step = roundStep(rough);
  return multiples(low, high, step).map((at) => [at, column.percent ? `${Math.round(100 * at)}%` : short(at)]);
}
