import { DAY, draw, isoDate } from "./chart.js";

const LEVELS = [0.05, 0.25, 0.5, 0.75, 0.95], STEPS = 80, CURVES = 8, MOST_LABELS = 30;
const $ = id => document.getElementById(id);

let model, view, scales, latest = 0;
// settings holds a value for each x. An observation holds one for each x, and one y.
let settings = [], observations = [], range;
const across = () => Number($("across").value), up = () => Number($("up").value);

async function ask(path, body) {
  const headers = $("token").value ? { Authorization: "Bearer " + $("token").value } : {};
  const response = await fetch(path, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
  const answer = await response.json();
  $("login").hidden = response.status !== 401;
  if (!response.ok) throw new Error(response.status === 401 ? "Enter the server's token." : answer.detail);
  return answer;
}

function cell(column, value) {
  if (column.kind === "label") return column.labels?.[value] ?? null;
  if (column.duration) return `${value.toFixed(6)}s`;
  return column.kind === "date" ? isoDate(value).replace("T00:00:00", "") : value;
}

const row = xs => Object.fromEntries(model.x.map((column, i) => [column.name, cell(column, xs[i])]));

// An x that tasks hold constant describes the whole task, so its setting applies to every observation.
const placeOf = o => o.xs.map((x, i) => i === across() || model.x[i].varies ? x : settings[i]);

// rounded keeps about three digits of a span, as a person would type.
function rounded(column, value, span) {
  if (column.kind === "label") return Math.round(value);
  if (column.kind === "date") return span > 60 * DAY || weekly(column) ? Math.round(value / DAY) * DAY : Math.round(value);
  if (column.step) return Number((column.min + Math.round((value - column.min) / column.step) * column.step).toPrecision(12));
  return Number(value.toFixed(Math.min(100, Math.max(0, 2 - Math.floor(Math.log10(span))))));
}

// A weekly pattern shows only in steps of a day.
const weekly = x => x.seasons?.includes("week") && !x.seasons.includes("day");

async function refresh() {
  const turn = ++latest, x = model.x[across()], y = model.y[up()], [low, high] = range;
  const days = Math.round((high - low) / DAY), steps = weekly(x) && days > 1 && days <= 5 * STEPS ? days : STEPS;
  const xs = x.kind === "label" ? Array.from({ length: high - low }, (_, i) => i)
    : Array.from({ length: steps + 1 }, (_, i) => low + (high - low) * i / steps);
  const context = observations.map(o => ({
    ...row(placeOf(o)), ...Object.fromEntries(model.y.map((column, i) => [column.name, i === o.output ? cell(column, o.y) : null])),
  }));
  const query = { context, at: xs.map(value => row(settings.with(across(), value))) };
  const [predicted, drawn] = await Promise.all([
    ask("v1/predict", { ...query, quantiles: LEVELS }),
    $("curves").checked ? ask("v1/sample", { ...query, n: CURVES }) : { rows: [] },
  ]);
  if (turn !== latest) return;

  const column = suffix => predicted.rows.map(r => r[y.name + suffix]), last = xs.length - 1;
  const curves = Object.values(Object.groupBy(drawn.rows, r => r.sample))
    .map(rows => rows.map(r => r[y.name + "_sample"]).map(value => y.labels?.indexOf(value) ?? value));
  const marks = observations.filter(o => o.output === up()).map(o => ({
    observation: o, x: o.xs[across()], y: o.y, elsewhere: placeOf(o).some((value, i) => i !== across() && value !== settings[i]),
  }));
  let picture, summary;
  if (y.labels) {
    // Each label has a row, which is filled as far as its chance.
    const bands = y.labels.flatMap((label, i) => [[xs.map(() => 1), "track"], [column("_p_" + label), "chance"]].map(([chances, kind]) =>
      [xs.map(() => i - 0.43), chances.map(chance => i + 0.86 * (chance - 0.5)), kind]));
    const likeliest = column("_likeliest")[last];
    picture = { bands, up: { column: y, low: -0.5, high: y.labels.length - 0.5 } };
    summary = `most likely ${likeliest} (${Math.round(100 * column("_p_" + likeliest)[last])}%)`;
  } else {
    // The axis spans at least the range of training, so that it seldom moves under the pointer.
    const [least, lower, median, upper, most] = LEVELS.map(level => column("_q" + level));
    const margin = (y.max - y.min || Math.abs(y.max) || 1) / 12, shown = [...marks.map(mark => mark.y), ...least, ...most, ...curves.flat()];
    const spell = values => rounded(y, values[last], 12 * margin);
    picture = {
      bands: [[least, most], [lower, upper]], median,
      up: { column: y, low: Math.min(y.min - margin, ...shown), high: Math.max(y.max + margin, ...shown) },
    };
    summary = `about ${spell(median)} (90%: ${spell(least)} to ${spell(most)})`;
  }
  view = { ...picture, across: { column: x, low, high }, xs, curves, marks };
  scales = draw($("chart"), view);
  $("status").textContent = `${marks.length} observation${marks.length === 1 ? "" : "s"}. At ${x.name} ${cell(x, xs[last])}, ${y.name} is ${summary}.`;
  list($("warnings"), predicted.warnings.map(warning => warning.message));
}

function list(parent, texts) {
  parent.replaceChildren(...texts.map(textContent => Object.assign(document.createElement("li"), { textContent })));
}

// act makes a handler that changes something, and then shows the new prediction or why there is none.
const act = change => async event => {
  if (event?.type === "submit") event.preventDefault();
  try {
    await change(event);
    await refresh();
    $("error").textContent = "";
  } catch (error) {
    $("error").textContent = error.message;
  }
};

// field returns a labelled input for a column. Its read method gives the value.
function field(column, name, value, changed) {
  const input = document.createElement(column.kind === "label" ? "select" : "input");
  const unit = column.kind === "date" ? 1000 : 1;
  if (column.kind === "label") {
    for (const [i, label] of (column.labels ?? []).entries()) input.add(new Option(label, i));
  } else {
    const type = column.kind !== "date" ? "number" : column.min % DAY || column.max % DAY ? "datetime-local" : "date";
    Object.assign(input, { type, step: "any", required: true });
    if (value !== undefined) input.valueAsNumber = value * unit;
  }
  const label = document.createElement("label");
  label.append(name, input);
  label.read = () => column.kind === "label" ? Number(input.value) : input.valueAsNumber / unit;
  if (changed) input.onchange = act(() => input.checkValidity() && changed(label.read()));
  if (column.kind === "label") input.value = value ?? 0;
  return label;
}

function layOut() {
  const x = model.x[across()], y = model.y[up()];
  $("title").textContent = document.title = `${y.name} by ${x.name}`;
  $("key").textContent = y.labels ? "Each label's row is filled as far as its chance." : "The line is the median; the bands hold 50% and 90% of readings.";
  const others = model.x.map((column, i) => field(column, column.name, settings[i], value => settings[i] = value));
  $("inputs").replaceChildren(...others.filter((_, i) => i !== across()));
  $("others").hidden = others.length < 2;
  $("typed").replaceChildren(field(x, x.name), field(y, y.name));
  if (x.kind === "label") {
    range = [-0.5, Math.min(x.labels.length, MOST_LABELS) - 0.5];
    $("range").replaceChildren();
    return;
  }
  range = x.min < x.max ? [x.min, x.max] : [x.min - 1, x.max + 1];
  if (x.seasons?.includes("week")) range[0] = Math.max(x.min, x.max - (weekly(x) ? 56 : 7) * DAY);
  $("range").replaceChildren(...["From", "To"].map((name, end) => field(x, name, range[end], value => {
    const wanted = range.with(end, value);
    if (wanted[0] >= wanted[1]) throw new Error("From must come before To.");
    range = wanted;
  })));
}

function observe(x, y) {
  observations.push({ xs: settings.with(across(), x), output: up(), y });
}

function click(event) {
  const { left, top } = $("chart").getBoundingClientRect(), u = event.clientX - left, v = event.clientY - top;
  const hit = view.marks.find(mark => Math.hypot(scales.px(mark.x) - u, scales.py(mark.y) - v) < 9);
  const within = (axis, value) => value >= axis.low && value <= axis.high;
  const value = ({ column, low, high }, raw) =>
    Math.min(Math.max(rounded(column, raw, high - low), column.low?.value ?? -Infinity), column.high?.value ?? Infinity);
  if (hit) {
    observations = observations.filter(o => o !== hit.observation);
  } else if (within(view.across, scales.x(u)) && within(view.up, scales.y(v))) {
    observe(value(view.across, scales.x(u)), value(view.up, scales.y(v)));
  }
}

async function connect() {
  model = await ask("v1/model");
  settings = model.x.map(x => x.kind === "label" ? 0 : rounded(x, (x.min + x.max) / 2, x.max - x.min || 1));
  const merit = x => (x.name === model.order) * 4 + x.varies * 2 + (x.kind !== "label");
  const best = model.x.reduce((a, b) => merit(b) > merit(a) ? b : a);
  $("across").replaceChildren(...model.x.map((x, i) => new Option(x.name, i, false, x === best)));
  $("up").replaceChildren(...model.y.map((y, i) => new Option(y.name, i)));
  const unsent = [...model.events ?? [], ...model.past ?? []].map(column => column.name).join(", ");
  $("unsent").textContent = unsent && `This page cannot enter ${unsent}, so it predicts as if there were none. Use the API to give them.`;
  list($("verdict"), model.scores?.verdict ?? []);
  layOut();
  $("app").hidden = false;
}

$("login").onsubmit = act(connect);
$("chart").onclick = act(click);
$("add").onsubmit = act(() => observe(...[...$("typed").children].map(label => label.read())));
$("undo").onclick = act(() => observations.pop());
$("clear").onclick = act(() => observations = []);
$("curves").onchange = act(() => {});
$("across").onchange = $("up").onchange = act(layOut);
new ResizeObserver(() => scales = view && draw($("chart"), view)).observe($("chart"));
act(connect)();
