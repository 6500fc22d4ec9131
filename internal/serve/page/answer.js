// Asks the server all that the page shows for one state.

import { ask, Fault, reason } from "./api.js";
import { inputAxis } from "./axes.js";
import { cellOf, numberIn, plain, respell, toJSON } from "./cells.js";
import { newRow, plainRow, taskRows } from "./edits.js";
import { columnNamed, model } from "./model.js";

const CURVES = 8;

export async function respellRows(rows) {
  for (const [i, row] of rows.entries()) {
    for (const column of model.columns) {
      if (plain(column, row[column.name]) === undefined) await respell(column, row[column.name], { row: i + 1, column: column.name });
    }
  }
  return rows.map(plainRow);
}

// question reads what was typed, and lays out the chart.
async function question(state) {
  const [x, y] = [columnNamed(state.across), columnNamed(state.up)];
  for (const column of model.x) await respell(column, state.point[column.name], { column: column.name });
  const [point, rows] = [plainRow(state.point), await respellRows(taskRows(state))];
  const field = async (column, name) => (column.kind === "label" ? NaN : numberIn(column, await respell(column, state[name], { field: name })));
  const [from, to, limit] = [await field(x, "from"), await field(x, "to"), await field(y, "limit")];

  // Planned events do not end a series.
  const read = model.horizon || model.onward ? rows.filter((row) => model.y.some(({ name }) => row[name])) : rows;
  const used = (column) => [...read, ...(column.kind === "label" ? [point] : [])].map((row) => numberIn(column, row[column.name]));
  const axis = inputAxis(x, used(x), from, to);
  let start;
  if (model.order) {
    const order = columnNamed(model.order);
    const time = order === x ? axis : inputAxis(order, used(order), NaN, NaN);
    point[order.name] ||= cellOf(order, time.next);
    if (model.relative && !model.horizon && rows.length === 0) start = cellOf(order, time.low);
  }
  return { x, y, point, rows, axis, limit, side: state.side, start, ranged: !Number.isNaN(from) || !Number.isNaN(to) };
}

// askAbout places a refusal in the table or among the point's fields, and not in the request.
function askAbout({ rows, point, start }, signal) {
  const ids = model.ids.some(({ name }) => point[name]) ? model.ids : [];
  const columns = [...ids, ...model.columns.slice(model.ids.length)];
  const context = (start ? [newRow(point, { [model.order]: start })] : rows).map((row) => toJSON(columns, row));
  return (verb, targets, more) =>
    ask(verb, { context, at: targets?.map((row) => toJSON([...ids, ...model.x], row)), ...more }, signal).catch((fault) => {
      throw fault.table ? new Fault("input", reason(fault), { row: fault.table === "context" ? fault.row : undefined, column: fault.column }) : fault;
    });
}

// A refusal of an extra leaves the rest of the answer standing.
function extra(fault) {
  if (fault.kind !== "input") throw fault;
  return { refusal: fault.message, warnings: [] };
}

const inPageTerms = (warning) => warning.replace(/(\d) context row/, "$1 reading").replace(/(\d) target/, "$1 prediction");

export async function answer(state, signal) {
  const q = await question(state);
  const call = askAbout(q, signal);
  const along = q.axis.places.map((at) => ({ ...q.point, [q.x.name]: cellOf(q.x, at) }));
  const limit = Number.isNaN(q.limit) ? undefined : { [q.side]: { [q.y.name]: q.limit } };
  const [here, chart, curves, why, when] = await Promise.all([
    call("predict", [q.point], limit),
    call("predict", along, { quantiles: [0.05, 0.25, 0.5, 0.75, 0.95], ...limit }),
    state.curves && along.length > 0 && !q.x.labels && !q.y.labels ? call("sample", along, { n: CURVES }) : { rows: [] },
    call("explain", [q.point]).catch(extra),
    limit && model.order && q.rows.length > 0 ? call("when", undefined, limit).catch(extra) : undefined,
  ]);
  // The chart's places are the page's own choice, unless the user gave its range.
  const warnings = [...here.warnings, ...(q.ranged ? chart.warnings : []), ...(when?.warnings ?? [])];
  const byKind = new Map(warnings.filter(({ kind }) => kind !== "without_context").map((w) => [`${w.kind} ${w.column}`, inPageTerms(w.message)]));
  return { ...q, typed: taskRows(state), here: here.rows[0], along: chart.rows, curves: curves.rows, why, when, warnings: [...byKind.values()] };
}
