// A2A 1.0 over JSON-RPC.
import { json, pause, randomId, RequestError, unreachable } from "./http.js";
import { request } from "./session.js";

const UNSUPPORTED_OPERATION = -32004;
const INTERNAL_ERROR = -32603;

/** Fires "changed" with a task that the page has just seen, for the list to keep up. */
export const taskEvents = new EventTarget();

export function announce(task) {
  taskEvents.dispatchEvent(new CustomEvent("changed", { detail: task }));
}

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

let unconfirmed = null;

/** Send a goal or a reply. One whose answer was lost keeps its id, so it cannot start twice. */
export async function sendMessage(parts, ids = {}) {
  const content = JSON.stringify([parts, ids]);
  if (unconfirmed?.content !== content) unconfirmed = { content, messageId: randomId() };
  const message = { messageId: unconfirmed.messageId, role: "ROLE_USER", parts, ...ids };
  const { task } = await call("SendMessage", {
    message,
    configuration: { returnImmediately: true },
  });
  unconfirmed = null;
  announce(task);
  return task;
}

async function* subscribe(id, signal) {
  const response = await post("SubscribeToTask", { id }, signal);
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

/**
 * Give `onEvent` a task and then its updates, until it says that the task has ended. Each
 * connection starts with the whole task, so nothing is lost in between.
 */
export async function follow(id, { signal, onEvent, onError }) {
  for (let failures = 0; !signal.aborted; failures += 1) {
    try {
      for await (const event of eventsOf(id, signal)) {
        failures = 0;
        if (onEvent(event)) return;
      }
    } catch (error) {
      if (signal.aborted) return;
      onError(error);
      if (!error.passing) return;
    }
    await pause(Math.min(0.25 * 2 ** failures, 4), signal);
  }
}

async function* eventsOf(id, signal) {
  try {
    yield* subscribe(id, signal);
  } catch (error) {
    // A task that has ended cannot be subscribed to (3.1.6).
    if (error.code !== UNSUPPORTED_OPERATION) throw error;
    yield { task: await call("GetTask", { id }, signal) };
  }
}
