// Connects to the server, and keeps what the page shows in step with the state.

import { answer } from "./answer.js";
import { describe, Fault, useToken } from "./api.js";
import { $, showTexts } from "./dom.js";
import { setUpFields, showFields } from "./fields.js";
import { setUpFiles } from "./files.js";
import { adopt, model, namesOf } from "./model.js";
import { showNotice } from "./notice.js";
import { showChart, showResults } from "./results.js";
import { setUpSheet, showSheet } from "./sheet.js";
import { endTyping, kept, recall, remember, start, state } from "./state.js";

const TYPING_PAUSE = 250; // ms
const SLOW = 2000; // ms
const slow = new Fault("server", "Waiting for the server, which is slow or paused.");

// What has come of the state: the latest answer, why that is out of date, and why the last job with a file failed.
const outcome = { answer: undefined, fault: undefined, jobFault: undefined };
let asking = new AbortController();
let pause;

function show() {
  showNotice(outcome.jobFault ?? outcome.fault, Boolean(outcome.jobFault));
  if (!model) return;
  showSheet(outcome.fault);
  showFields(outcome.answer, outcome.fault);
  $("stale").hidden = !outcome.fault;
  $("results").classList.toggle("stale", Boolean(outcome.fault));
}

// run does some work, and keeps its fault under a key of the outcome, unless the signal says that it is no longer wanted.
async function run(key, work, signal) {
  const report = (fault) => {
    if (signal?.aborted) return;
    outcome[key] = fault;
    show();
  };
  const timer = setTimeout(report, SLOW, slow);
  report(await work().catch((fault) => fault));
  clearTimeout(timer);
}

async function refresh() {
  asking.abort();
  asking = new AbortController();
  const { signal } = asking;
  const work = async () => {
    if (!model) await connect();
    const found = await answer(state, signal);
    if (signal.aborted) return;
    outcome.answer = found;
    showResults(found);
  };
  await run("fault", work, signal);
  if (!signal.aborted) $("results").ariaBusy = false;
}

function changed() {
  asking.abort();
  outcome.jobFault = kept ? undefined : new Fault("input", "The browser cannot keep these readings, so save them before you reload or leave.");
  $("done").textContent = $("saved").textContent = "";
  $("results").ariaBusy = true;
  show();
  clearTimeout(pause);
  pause = setTimeout(refresh, document.activeElement.matches("input") ? TYPING_PAUSE : 0);
}

async function connect() {
  const description = await describe();
  if (model) return; // an earlier try got there first
  adopt(description);
  start(changed);
  setUpSheet();
  setUpFields();
  setUpFiles((job) => run("jobFault", job));
  $("title").textContent = document.title = `Predict ${namesOf(model.y).join(", ")}`;
  showTexts($("verdict"), "li", model.scores?.verdict ?? []);
  $("app").addEventListener("focusout", () => {
    endTyping();
    setTimeout(show); // once the focus has settled
  });
  $("app").hidden = false;
  show();
}

$("login").onsubmit = (event) => {
  event.preventDefault();
  useToken($("token").value);
  remember("heed token", $("token").value);
  outcome.jobFault = undefined;
  refresh();
};
$("retry").onclick = refresh;
$("dismiss").onclick = () => {
  outcome.jobFault = undefined;
  show();
};
window.onresize = () => outcome.answer && showChart(outcome.answer);
useToken(recall("heed token") ?? "");
refresh();
