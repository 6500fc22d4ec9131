// What the server says of its model. It does not change while the page is open.

export let model;

export function adopt(description) {
  const { x, y } = description;
  const [task, events, past] = [description.task ?? [], description.events ?? [], description.past ?? []];
  const label = (name) => ({ name, kind: "label" });
  const ids = task.filter((name) => !x.some((column) => column.name === name)).map(label);
  const flags = [...new Set(y.map((column) => column.flag))].filter(Boolean).map(label);
  model = { ...description, task, events, past, ids, flags, columns: [...ids, ...x, ...events, ...past, ...y, ...flags] };
}

export const columnNamed = (name) => model.columns.find((column) => column.name === name);

export const namesOf = (columns) => columns.map((column) => column.name);

// A row has text for every column, which is empty where the value is missing.
export const blankRow = () => Object.fromEntries(model.columns.map((column) => [column.name, ""]));

export const pick = (row, names) => Object.fromEntries(names.map((name) => [name, row[name]]));

export const taskOf = (row) => JSON.stringify(model.task.map((name) => row[name]));

// constants are the x that describe a whole task.
export const constants = () => model.x.filter((x) => !x.varies);
