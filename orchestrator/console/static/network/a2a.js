// A2A 1.0 over JSON-RPC.
import { json, RequestError, unreachable } from "./http.js";
import { request } from "./session.js";

const INTERNAL_ERROR = -32603;

function post(method, params, signal) {
  const body = { jsonrpc: "2.0", id: 1, method, params };
  return request("", { body, headers: { "A2A-Version": "1.0" }, signal });
}

function resultOf({ result, error }) {
  if (!error) return result;
  const status = error.code === INTERNAL_ERROR ? 500 : 400;
  throw new RequestError(error.message, { status, code: error.code });
}

export async function call(method, params, signal) {
  return resultOf(await json(await post(method, params, signal)));
}

export async function* stream(method, params, signal) {
  const response = await post(method, params, signal);
  if (!response.headers.get("Content-Type")?.startsWith("text/event-stream")) {
    yield resultOf(await json(response));
    return;
  }
  let data = [];
  for await (const line of linesOf(response.body)) {
    if (line.startsWith("data:")) data.push(line.slice("data:".length));
    if (line || !data.length) continue;
    yield resultOf(JSON.parse(data.join("\n")));
    data = [];
  }
}

async function* linesOf(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const { value, done } = await reader.read().catch(() => Promise.reject(unreachable()));
    if (done) return;
    const lines = value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const line of lines) yield line.endsWith("\r") ? line.slice(0, -1) : line;
  }
}
