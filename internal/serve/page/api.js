// Calls the server, and turns every failure into a Fault.

const PATIENCE = 75_000; // ms: longer than the server's own limits

// A Fault's kind is "token", "server" or "input". One of input may have a row, from 1, and a column or a field.
export class Fault extends Error {
  constructor(kind, message, place = {}) {
    super(message);
    Object.assign(this, { kind, ...place });
  }
}

let token = "";

export function useToken(text) {
  token = text.trim();
}

async function call(path, body, signal) {
  const refused = new Fault("token", token ? "That token is wrong. Enter the server's token." : "Enter the server's token.");
  if (!/^[ -~]*$/.test(token)) throw refused; // no header could hold it
  let response;
  let answer;
  try {
    response = await fetch(path, {
      method: body === undefined ? "GET" : "POST",
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      body,
      signal: AbortSignal.any([AbortSignal.timeout(PATIENCE), ...(signal ? [signal] : [])]),
    });
    answer = await (response.ok ? response.blob() : response.json());
  } catch {
    throw new Fault("server", "The server does not answer. Check that it is running.");
  }
  if (response.ok) return answer;
  if (response.status === 401) throw refused;
  const kind = [400, 413, 422].includes(response.status) ? "input" : "server";
  throw new Fault(kind, answer.detail, { table: answer.table, row: answer.row, column: answer.column });
}

const parse = async (answer) => JSON.parse(await (await answer).text());

export const describe = () => parse(call("v1/model"));

export const ask = (verb, request, signal) => parse(call(`v1/${verb}`, JSON.stringify(request), signal));

export function write(rows, format) {
  const columns = Object.keys(rows[0]).map((name) => ({ name, cells: rows.map((row) => String(row[name] ?? "")) }));
  return call(`v1/write?format=${format}`, JSON.stringify({ columns }));
}

// read returns the rows of a file or of text, with only the model's columns, and the line of each.
export async function read(body, options) {
  const pairs = Object.entries(options).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const { columns, lines } = await parse(call(`v1/read?${new URLSearchParams(pairs)}`, body));
  const rows = lines.map((_, row) => Object.fromEntries(Object.entries(columns).map(([name, cells]) => [name, cells[row]])));
  return { rows, lines };
}

// reason is a fault's message without the place that the server starts it with.
export function reason({ message, table, column }) {
  return table ? message.replace(column ? /^.*?": / : /^.*?: /, "") : message;
}
