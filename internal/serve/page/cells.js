// Turns cells of text into values and back. The page itself knows only the plain spelling that the server's
// reader returns, and has that reader read any other.

import { Fault, read, reason } from "./api.js";

export const DAY = 86400;

const NUMBER = /^[<>]?-?\d+(\.\d+)?(e[-+]?\d+)?$/;
const DATE = /^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?Z?)?$/;
const DURATION = /^(-?\d+) days \+?(\d\d):(\d\d):(\d\d(?:\.\d+)?)$/;

// numberIn reads a plain cell. A date is Unix seconds, a label is its place in the list, and NaN is missing.
export function numberIn(column, text) {
  if (column.kind === "label") {
    const labels = column.labels ?? [];
    const place = labels.includes(text) ? labels.indexOf(text) : labels.findIndex((label) => label.toLowerCase() === text.toLowerCase());
    return place < 0 ? NaN : place;
  }
  if (column.kind === "date") return DATE.test(text) ? Date.parse(text.replace(/[ T](.*?)Z?$/, "T$1Z")) / 1000 : NaN;
  if (!column.duration) return NUMBER.test(text) ? Number(text.replace(/[<>]/, "")) : NaN;
  const [, days, hours, minutes, seconds] = (DURATION.exec(text) ?? []).map(Number);
  return days * DAY + hours * 3600 + minutes * 60 + seconds;
}

export const isoTime = (seconds) =>
  new Date(Math.round(seconds * 1000))
    .toISOString()
    .replace(/(\.000)?Z/, "")
    .replace("T", " ");

// cellOf is the inverse of numberIn.
export function cellOf(column, value) {
  if (column.kind === "label") return column.labels?.[value] ?? "";
  if (column.kind === "date") return isoTime(value).replace(/ 00:00:00$/, "");
  if (column.duration) return `${Math.floor(value / DAY)} days ${value < 0 ? "+" : ""}${isoTime(value).slice(11)}`;
  return String(Number(value.toPrecision(14)));
}

const respelt = new Map();
const keyOf = (column, text) => JSON.stringify([column.name, text]);

// plain returns a typed cell in the plain spelling, or undefined if the reader has not accepted it.
export function plain(column, typed) {
  const text = typed.trim();
  return text === "" || column.kind === "label" || Number.isFinite(numberIn(column, text)) ? text : respelt.get(keyOf(column, text));
}

// forTyping replaces advice to set an option of the reader.
const forTyping = (message) =>
  message.replace(/;[^;]*"decimal".*/, "; write it with a point, and no thousands mark").replace(/;[^;]*"date_order".*/, "; write it like 2019-01-31");

// respell is plain, but asks the reader if need be. A refusal is given the place.
export async function respell(column, typed, place) {
  if (plain(column, typed) === undefined) {
    const { rows } = await read(typed.replaceAll("\t", " "), { columns: column.name, header: "no", delimiter: "tab" }).catch((fault) => {
      throw fault.kind === "input" ? new Fault("input", forTyping(reason(fault)), place) : fault;
    });
    respelt.set(keyOf(column, typed.trim()), rows[0]?.[column.name] ?? "");
  }
  return plain(column, typed);
}

// toJSON gives numbers as numbers, so that no decimal mark is in doubt.
export function toJSON(columns, row) {
  const value = (column, text) => (column.kind === "number" && NUMBER.test(text) && Number.isFinite(Number(text)) ? Number(text) : text || null);
  return Object.fromEntries(columns.map((column) => [column.name, value(column, row[column.name])]));
}
