// The editable table of the chosen task's readings. Its last row is blank, to type a new one in.

import { cellOf, numberIn, plain } from "./cells.js";
import { $, element, showChoices, showTexts, showTyped } from "./dom.js";
import { fill, remove, shownColumns, taskRows } from "./edits.js";
import { model, namesOf } from "./model.js";
import { state, update } from "./state.js";

const PAGE_ROWS = 200;

const body = () => $("sheet").querySelector("tbody");
const inputs = () => [...body().querySelectorAll("input")];

// placeOf returns the row and column of an element that is a cell of the table.
export function placeOf(input) {
  if (body().contains(input) && input.name) return { index: Number(input.closest("tr").dataset.index), name: input.name };
}

// isOdd knows a value so far outside the range of training that it may be a slip. Dates and series go on.
function isOdd(column, typed) {
  if (column.kind !== "number" || model.horizon || (column.name === model.order && model.relative)) return false;
  const [value, margin] = [numberIn(column, plain(column, typed) ?? ""), (column.max - column.min) / 4];
  return value !== 0 && (value < column.min - margin || value > column.max + margin);
}

function oddSentences(rows, columns) {
  const sentence = (column, row, i) =>
    `Row ${i + 1}: ${column.name} is ${row[column.name]}, but training had ${[column.min, column.max].map((end) => cellOf(column, Number(end.toPrecision(4)))).join(" to ")}.`;
  const all = rows.flatMap((row, i) => columns.filter((column) => isOdd(column, row[column.name])).map((column) => sentence(column, row, i)));
  return all.length > 3 ? [...all.slice(0, 2), `${all.length - 2} more cells are outside the range of training.`] : all;
}

function newLine(columns) {
  const cell = (column) => {
    const input = element("input", { name: column.name, autocomplete: "off", autocapitalize: "off", spellcheck: false, enterKeyHint: "next" });
    if (column.labels) input.setAttribute("list", `labels-${model.columns.indexOf(column)}`);
    return element("td", {}, input);
  };
  return element("tr", {}, element("th", { scope: "row" }), ...columns.map(cell), element("td", {}, element("button", { type: "button" }, "×")));
}

function showLine(line, columns, row, index, fault) {
  line.dataset.index = index;
  line.firstChild.textContent = row ? index + 1 : "new";
  Object.assign(line.querySelector("button"), { hidden: !row, ariaLabel: `Remove row ${index + 1}` });
  line.querySelectorAll("input").forEach((input, i) => {
    const [column, typed] = [columns[i], row?.[columns[i].name] ?? ""];
    showTyped(input, typed, plain(column, typed));
    input.size = Math.min(Math.max(input.value.length, column.kind === "date" ? 10 : 4), column.kind === "number" && !column.duration ? 9 : 80);
    input.ariaLabel = `${column.name}, row ${index + 1}`;
    input.ariaInvalid = fault?.row === index + 1 && (fault.column ?? column.name) === column.name;
    input.classList.toggle("odd", isOdd(column, typed));
  });
}

// showSheet keeps the elements that it can, so that the focus stays where it is.
export function showSheet(fault) {
  const rows = taskRows(state);
  const columns = shownColumns(rows);
  const head = $("sheet").querySelector("thead");
  if (head.dataset.names !== JSON.stringify(namesOf(columns))) {
    head.dataset.names = JSON.stringify(namesOf(columns));
    head.replaceChildren(element("tr", {}, ...["", ...namesOf(columns), ""].map((name) => element("th", { scope: "col" }, name))));
    body().replaceChildren();
  }
  const pages = Array.from({ length: Math.floor(rows.length / PAGE_ROWS) + 1 }, (_, i) => [i, `from ${i * PAGE_ROWS + 1}`]);
  const page = Math.min(state.page, pages.length - 1);
  showChoices($("page"), pages, page);
  $("page").parentNode.hidden = pages.length < 2;

  const first = page * PAGE_ROWS;
  const shown = [...rows, undefined].slice(first, first + PAGE_ROWS);
  while (body().rows.length > shown.length) body().lastChild.remove();
  for (const [i, row] of shown.entries()) showLine(body().rows[i] ?? body().appendChild(newLine(columns)), columns, row, first + i, fault);
  showTexts($("odd"), "li", oddSentences(rows, columns));
}

// move goes to the next cell on Enter, and along a column on the arrows unless those choose a label.
function move(event) {
  const width = body().rows[0].querySelectorAll("input").length;
  const step = { Enter: 1, ...(event.target.list ? {} : { ArrowDown: width, ArrowUp: -width }) }[event.key];
  if (!step || !placeOf(event.target) || event.isComposing) return;
  event.preventDefault();
  const next = inputs()[inputs().indexOf(event.target) + step];
  next?.focus();
  next?.select();
}

export function setUpSheet() {
  const list = (column, i) => element("datalist", { id: `labels-${i}` }, ...(column.labels ?? []).slice(0, 1000).map((label) => new Option("", label)));
  $("lists").replaceChildren(...model.columns.map(list));
  $("help").textContent = [
    "Type in the last row, paste cells from a spreadsheet, or drop a file here.",
    model.y.some((y) => y.censored) && "Write a reading past a limit of detection as <0.5 or >10.",
    model.events.length > 0 && `Give ${namesOf(model.events).join(", ")} on a row at its time, even if it is only planned.`,
    model.relative && !model.horizon && !model.window && `${model.order} counts from the first row, which may have no reading.`,
  ]
    .filter(Boolean)
    .join(" ");

  body().onkeydown = move;
  body().oninput = ({ target }) => {
    const { index, name } = placeOf(target);
    update(fill(state, index, [{ [name]: target.value }]), target);
  };
  body().onclick = ({ target, detail }) => {
    // The second click of a double one would land on the row that has moved up.
    if (target.tagName !== "BUTTON" || detail > 1) return;
    const line = target.closest("tr");
    update(remove(state, Number(line.dataset.index)));
    if (target.hidden && detail === 0) line.querySelector("input").focus();
  };
  $("page").onchange = () => update({ page: Number($("page").value) });
}
