// The one source of state: all that the user has entered. It is replaced, never changed in place, and is
// kept for as long as the tab.

import { cellOf } from "./cells.js";
import { blankRow, model, namesOf } from "./model.js";

const MOST_UNDOS = 200;

export let state;
export let kept = true;
export const history = { undo: [], redo: [] };

let listener;
let typingIn;

// typical is the median, less any digits that are idle beside the range. Older models know only the range.
function typical(x) {
  if (x.kind !== "number" || x.min === x.max) return x.median ?? x.min;
  const step = 10 ** Math.floor(Math.log10(Math.min(x.max - x.min, Math.abs(x.median) || Infinity) / 100));
  return x.whole ? x.median : step * Math.round((x.median ?? x.min) / step);
}

// The point holds the chosen task's id and constants too. Its time is empty while it follows the readings.
function firstPoint() {
  return { ...blankRow(), ...Object.fromEntries(model.x.map((x) => [x.name, x.name === model.order ? "" : cellOf(x, typical(x))])) };
}

function firstState() {
  const merit = (x) => 8 * (x.name === model.order) + 4 * x.varies + 2 * (x.kind !== "label") + !(x.whole && x.max - x.min < 2);
  const across = model.x.reduce((best, x) => (merit(x) > merit(best) ? x : best)).name;
  const view = { up: model.y[0].name, across, label: "", from: "", to: "", side: "above", limit: "", click: "ask", curves: false, page: 0 };
  return { rows: [], point: firstPoint(), ...view };
}

// Another model may be served at the same address later.
const storageKey = () => `heed ${JSON.stringify([model.task, namesOf(model.columns), namesOf(model.y)])}`;

export function recall(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key));
  } catch {
    return null;
  }
}

// remember reports whether the browser had room, and allowed it.
export function remember(key, value) {
  try {
    sessionStorage.removeItem(key);
    sessionStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function start(changed) {
  state = { ...firstState(), ...recall(storageKey()) };
  listener = changed;
}

function replace(changes) {
  state = { ...state, ...changes };
  kept = remember(storageKey(), state);
  listener();
}

const undoable = ({ rows, point, page }) => ({ rows, point, page });

// update makes some changes. Those to the rows can be undone, and a run of them in one field is undone as one.
export function update(changes, field) {
  if (changes.rows && !(field && field === typingIn)) {
    history.undo = [...history.undo.slice(1 - MOST_UNDOS), undoable(state)];
    history.redo = [];
  }
  typingIn = field;
  replace(changes);
}

export function endTyping() {
  typingIn = undefined;
}

function travel(from, to) {
  if (from.length === 0) return;
  endTyping();
  to.push(undoable(state));
  replace(from.pop());
}

export const undo = () => travel(history.undo, history.redo);
export const redo = () => travel(history.redo, history.undo);
