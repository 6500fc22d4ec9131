// The controls outside the table: the task and its constants, the point, and the chart's settings.

import { plain } from "./cells.js";
import { $, element, showChoices, showTyped } from "./dom.js";
import { chooseTask, clear, setConstant } from "./edits.js";
import { columnNamed, constants, model, namesOf, taskOf } from "./model.js";
import { history, redo, state, undo, update } from "./state.js";

const named = (names) => names.map((name) => [name, name]);

function showSelect(id, choices, chosen, applies = choices.length > 1) {
  showChoices($(id), choices, chosen);
  $(id).parentNode.hidden = !applies;
}

function showInputs(answer, fault) {
  for (const input of document.querySelectorAll("#constants [name], #point [name]")) {
    const [x, typed] = [columnNamed(input.name), state.point[input.name]];
    if (x.kind === "label") {
      showChoices(input, named([...new Set([...(x.labels ?? []), typed])]), typed);
    } else {
      showTyped(input, typed, plain(x, typed));
      input.placeholder = x.name === model.order && !typed ? (answer?.point[x.name] ?? "") : "";
      input.size = Math.max(x.kind === "date" ? 10 : 7, input.value.length, input.placeholder.length);
    }
    input.ariaInvalid = !fault?.row && fault?.column === x.name;
  }
}

export function showFields(answer, fault) {
  const [x, y] = [columnNamed(state.across), columnNamed(state.up)];
  const tasks = [...new Set([...state.rows, state.point].map(taskOf))].map((task) => [task, JSON.parse(task).filter(Boolean).join(", ") || "(no id)"]);
  showSelect("task", tasks, taskOf(state.point), tasks.length > 1 || model.ids.some(({ name }) => state.point[name]));
  showSelect("up", named(namesOf(model.y)), y.name);
  showSelect("across", named(namesOf(model.x)), x.name);
  showSelect("label", named(y.labels ?? []), state.label || y.labels?.at(-1), y.labels && x.kind === "label");
  showInputs(answer, fault);
  for (const [id, column] of [
    ["from", x],
    ["to", x],
    ["limit", y],
  ]) {
    showTyped($(id), state[id], plain(column, state[id]));
    $(id).parentNode.hidden = column.kind === "label";
    $(id).ariaInvalid = fault?.field === id;
  }
  for (const id of ["side", "click"]) $(id).value = state[id];
  $("curves").checked = state.curves;
  $("curves").parentNode.hidden = x.kind === "label" || y.kind === "label";
  $("crossing").hidden = y.kind === "label";
  $("limit-name").textContent = `${model.order ? "When" : "Whether"} ${y.name} passes a limit`;
  // A button that is disabled would lose the focus.
  $("undo").ariaDisabled = history.undo.length === 0;
  $("redo").ariaDisabled = history.redo.length === 0;
  $("clear").ariaDisabled = state.rows.length === 0;
}

function inputFor(x) {
  const input = element(x.kind === "label" ? "select" : "input", { name: x.name, autocomplete: "off" });
  input.oninput = () => update(x.varies ? { point: { ...state.point, [x.name]: input.value } } : setConstant(state, x.name, input.value), input);
  return element("label", {}, x.name, input);
}

// shortcut leaves other fields their own undo.
function shortcut(event) {
  const key = event.key?.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || (key !== "z" && key !== "y") || event.target.matches("input:not(#sheet *, #constants *)")) return;
  event.preventDefault();
  (key === "y" || event.shiftKey ? redo : undo)();
}

export function setUpFields() {
  $("task-name").textContent = model.task.join(", ");
  $("constants").replaceChildren(...constants().map(inputFor));
  $("point").replaceChildren(...model.x.filter((x) => x.varies).map(inputFor));
  for (const id of ["label", "from", "to", "limit", "side", "click"]) $(id).oninput = () => update({ [id]: $(id).value });
  $("task").oninput = () => update(chooseTask(state, $("task").value));
  $("up").oninput = () => update({ up: $("up").value, label: "", limit: "" });
  $("across").oninput = () => update({ across: $("across").value, from: "", to: "" });
  $("curves").oninput = () => update({ curves: $("curves").checked });
  $("undo").onclick = undo;
  $("redo").onclick = redo;
  $("clear").onclick = () => {
    if (state.rows.length > 0) update(clear(state));
  };
  document.onkeydown = shortcut;
}
