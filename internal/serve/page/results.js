// Shows an answer, and acts on clicks on its chart.

import { draw } from "./chart.js";
import { $, showTexts } from "./dom.js";
import { fill, remove, setConstant, taskRows } from "./edits.js";
import { model, namesOf, pick } from "./model.js";
import { sceneOf } from "./scene.js";
import { state, update } from "./state.js";
import { showWhy } from "./why.js";
import { limitSentences, pointSentences } from "./words.js";

function click(answer, { index, cells }) {
  const { x, y, point, rows } = answer;
  const reading = rows[index];
  if (state.click === "ask") {
    const text = (reading ?? cells)?.[x.name];
    if (text) update(x.varies ? { point: { ...state.point, [x.name]: text } } : setConstant(state, x.name, text));
  } else if (reading) {
    const now = taskRows(state).indexOf(answer.typed[index]); // the table may have changed since the chart was drawn
    if (now >= 0) update(remove(state, now));
  } else if (cells) {
    const varying = namesOf(model.x.filter((column) => column.varies));
    update(fill(state, taskRows(state).length, [pick({ ...point, ...cells }, [...varying, y.name])]));
  }
}

export function showChart(answer) {
  const scene = sceneOf(answer, state.label);
  const locate = draw($("chart"), scene);
  $("key").textContent = scene.key;
  $("chart").onclick = (event) => {
    if (event.detail < 2) click(answer, locate(event)); // a double click counts once
  };
}

export function showResults(answer) {
  showChart(answer);
  showTexts($("answer"), "p", pointSentences(answer));
  showTexts($("warnings"), "li", answer.warnings);
  showTexts($("when"), "p", limitSentences(answer));
  showWhy(answer);
}
