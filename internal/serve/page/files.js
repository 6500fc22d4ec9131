// Files and pasted cells in, and files out. The server reads and writes them all.

import { answer, respellRows } from "./answer.js";
import { ask, Fault, read, write } from "./api.js";
import { toJSON } from "./cells.js";
import { $, element } from "./dom.js";
import { append, chooseTask, clear, fill, newRow, plainRow, shownColumns, taskRows } from "./edits.js";
import { blankRow, constants, model, namesOf, pick, taskOf } from "./model.js";
import { placeOf } from "./sheet.js";
import { state, update } from "./state.js";
import { plural } from "./words.js";

const MOST_BYTES = 4 << 20; // past which the server may hang up before it has said why

const varying = () => namesOf(model.x.filter((x) => x.varies));

async function readRows(body, options) {
  if (new Blob([body]).size > MOST_BYTES) throw new Fault("input", `${options.name} is over 4 MB; load only the rows that you need`);
  const settings = [...$("reading").querySelectorAll("[name]")];
  const chosen = Object.fromEntries(settings.filter(({ value }) => value).map(({ name, value }) => [name, value]));
  const found = await read(body, { ...chosen, ...options }).catch((fault) => {
    const doubt = settings.find(({ name }) => fault.message.includes(`"${name}"`));
    if (doubt) $("reading").open = true;
    throw new Fault(fault.kind, fault.message + (doubt ? ', under "If a file is misread"' : ""));
  });
  if (found.rows.length === 0) throw new Fault("input", `${options.name} has no rows`);
  return found;
}

// assumed says which constants a file left to the page's fields.
function assumed(row) {
  const absent = namesOf(constants()).filter((name) => !Object.hasOwn(row, name));
  return absent.length ? ` It has no ${absent.join(", ")}, so the page's values stand in.` : "";
}

async function load(file) {
  const { rows } = await readRows(file, { name: file.name, columns: namesOf(shownColumns([])), require: [...varying(), ...namesOf(model.y)] });
  update(append({ ...state, ...clear(state) }, rows));
  const tasks = new Set(state.rows.map(taskOf)).size;
  $("done").textContent = `Loaded ${plural(rows.length, "row")}${tasks > 1 ? ` of ${tasks} tasks` : ""} from ${file.name}.${assumed(rows[0])}`;
}

// withGaps puts back the empty rows and columns that the reader skips, so that each cell lands where it was.
function withGaps(rows, lines, columns) {
  const width = columns.findLastIndex((name) => Object.hasOwn(rows[0], name)) + 1;
  const blank = pick(blankRow(), columns.slice(0, width));
  const byLine = new Map(lines.map((line, i) => [line, rows[i]]));
  return Array.from({ length: lines.at(-1) }, (_, i) => ({ ...blank, ...byLine.get(i + 1) }));
}

// paste writes over the table from a cell on, as a spreadsheet does. Rows with a header, or with no cell to go in, are added.
async function paste(text, place) {
  const shown = namesOf(shownColumns(taskRows(state)));
  const columns = shown.slice(place ? shown.indexOf(place.name) : 0);
  // A spreadsheet parts cells with tabs, so a comma in a lone column of numbers is a decimal mark.
  const csv = !text.includes("\t") && text.split("\n").some((line) => /[,;]/.test(line) && !/^[-<>\d.]*,\d+\s*$/.test(line));
  const known = new Set(namesOf(model.columns).map((name) => name.toLowerCase()));
  const headed = text.split(/[\t,;\n]/).some((cell) => known.has(cell.trim().replaceAll('"', "").toLowerCase()));
  const { rows, lines } = await readRows(text, { name: "the pasted text", columns, header: headed ? "yes" : "no", delimiter: csv ? "" : "tab" });
  update(headed ? append(state, rows) : fill(state, place?.index ?? taskRows(state).length, withGaps(rows, lines, columns)));
  $("done").textContent = `Pasted ${plural(rows.length, "row")}.`;
}

async function save(name, rows, note = "") {
  if (rows.length === 0) throw new Fault("input", `there are no ${name} to save`);
  const download = `${name}.${$("format").value}`;
  const href = URL.createObjectURL(await write(rows, $("format").value));
  element("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  $("saved").textContent = `Saved ${plural(rows.length, "row")} as ${download}.${note}`;
}

// withIds leaves out the columns of ids if no row has one, which is how a single task is given.
const withIds = (rows, columns) => columns.filter((column) => !model.ids.includes(column) || rows.some((row) => row[column.name]));
const toRequest = (rows, columns) => rows.map((row) => toJSON(columns, row));

// predictFile predicts each row from the readings of its task, or else of the chosen one.
async function predictFile(file) {
  const found = await readRows(file, { name: file.name, columns: varying(), require: varying() });
  const taskOfCells = (own) => taskOf({ ...state.point, ...own });
  const pointOf = (task) => (task === taskOf(state.point) ? state : chooseTask(state, task)).point;
  const points = new Map([...new Set(found.rows.map(taskOfCells))].map((task) => [task, pointOf(task)]));
  const targets = await respellRows(found.rows.map((own) => newRow(points.get(taskOfCells(own)), own)));
  const rows = await respellRows(state.rows.filter((row) => points.has(taskOf(row))));
  const answered = await ask("predict", {
    context: toRequest(rows, withIds(targets, model.columns)),
    at: toRequest(targets, withIds(targets, [...model.ids, ...model.x])),
  });
  await save("predictions", answered.rows, answered.warnings.map(({ message }) => ` Warning: ${message}.`).join(""));
}

// setUpFiles runs each job through attempt, which shows any fault.
export function setUpFiles(attempt) {
  for (const [button, picker, use] of [
    ["load", "file", load],
    ["predict-file", "targets", predictFile],
  ]) {
    $(button).onclick = () => $(picker).click();
    $(picker).onchange = () => {
      const [file] = $(picker).files;
      $(picker).value = ""; // so that the same file can be chosen again
      if (file) attempt(() => use(file));
    };
  }
  $("save-predictions").onclick = () => attempt(async () => save("predictions", (await answer(state)).along));
  $("save-readings").onclick = () => attempt(() => save("readings", toRequest(state.rows.map(plainRow), withIds(state.rows, model.columns))));
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    const [file] = event.dataTransfer.files;
    if (!file) return;
    event.preventDefault();
    attempt(() => load(file));
  };
  document.onpaste = (event) => {
    const [text, place] = [event.clipboardData.getData("text/plain"), placeOf(event.target)];
    const oneValue = !/[\t\n]/.test(text.trimEnd());
    if (text.trim() === "" || (oneValue && event.target.matches("input"))) return;
    event.preventDefault();
    attempt(() => paste(text, place));
  };
}
