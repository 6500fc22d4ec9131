// Says what is wrong, in a bar that stays in view.

import { $ } from "./dom.js";

function sentence({ message, row, column, field }) {
  const place = [row && `Row ${row}`, column, field && $(field).parentNode.textContent.trim()].filter(Boolean).join(", ");
  return (place ? `${place}: ` : "") + message;
}

// showNotice shows a fault, or none. One that does not bear on the answer can be closed.
export function showNotice(fault, closable) {
  const asksToken = fault?.kind === "token";
  const newlyAsks = asksToken && $("login").hidden;
  $("notice").hidden = !fault;
  $("error").textContent = fault ? sentence(fault) : "";
  $("login").hidden = !asksToken;
  $("retry").hidden = closable || fault?.kind !== "server";
  $("dismiss").hidden = !closable;
  if (newlyAsks) $("token").focus();
}
