// Edits of the readings. Each takes the state and returns the changes to it. Rows are counted within the chosen task.

import { plain } from "./cells.js";
import { blankRow, constants, model, namesOf, pick, taskOf } from "./model.js";

export function taskRows({ rows, point }) {
  const task = taskOf(point);
  return rows.filter((row) => taskOf(row) === task);
}

// shownColumns leaves out of the table what is the same in all rows, and flags that are not used.
export function shownColumns(rows) {
  const differs = ({ name }) => new Set(rows.map((row) => row[name]).filter(Boolean)).size > 1;
  const used = ({ name }) => rows.some((row) => row[name]);
  return [...model.x.filter((x) => x.varies || differs(x)), ...model.events, ...model.past, ...model.y, ...model.flags.filter(used)];
}

const shared = () => [...model.task, ...namesOf(constants())];

export const newRow = (point, cells) => ({ ...blankRow(), ...pick(point, shared()), ...cells });

// fill writes cells over the rows from one on, and adds rows past the last.
export function fill(state, first, cells) {
  const old = taskRows(state).slice(first, first + cells.length);
  const changed = new Map(old.map((row, i) => [row, { ...row, ...cells[i] }]));
  const added = cells.slice(old.length).map((own) => newRow(state.point, own));
  return { rows: [...state.rows.map((row) => changed.get(row) ?? row), ...added] };
}

export function remove(state, index) {
  const gone = taskRows(state)[index];
  return { rows: state.rows.filter((row) => row !== gone) };
}

export function setConstant(state, name, text) {
  const own = new Set(taskRows(state));
  const point = { ...state.point, [name]: text };
  return own.size ? { point, rows: state.rows.map((row) => (own.has(row) ? { ...row, [name]: text } : row)) } : { point };
}

// chooseTask takes the task's id and constants from its latest rows that have them.
export function chooseTask(state, task) {
  const own = state.rows.filter((row) => taskOf(row) === task);
  const latest = (name) => [name, own.findLast((row) => row[name])?.[name] ?? ""];
  const point = { ...state.point, ...Object.fromEntries(shared().map(latest)) };
  if (model.order) point[model.order] = "";
  return { point, page: 0, from: "", to: "" };
}

// append adds rows that have names of their own, and turns to the task of the first.
export function append(state, cells) {
  const added = cells.map((own) => newRow(state.point, own));
  const rows = [...state.rows, ...added];
  return { rows, ...chooseTask({ ...state, rows }, taskOf(added[0])) };
}

export const clear = (state) => ({ rows: [], page: 0, point: { ...state.point, ...pick(blankRow(), namesOf(model.ids)) } });

// plainRow keeps as typed any cell that the reader has not accepted.
export const plainRow = (row) => Object.fromEntries(model.columns.map((column) => [column.name, plain(column, row[column.name]) ?? row[column.name]]));
