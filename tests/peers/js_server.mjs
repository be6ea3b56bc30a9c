// An agent on @a2a-js/sdk. It does what its message says: `ask`, `wait`, `fail`, or echo.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import * as a2a from "@a2a-js/sdk";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { UserBuilder, agentCardHandler, jsonRpcHandler, restHandler } from "@a2a-js/sdk/server/express";
import express from "express";

const port = Number(process.argv.at(-1));
const base = `http://127.0.0.1:${port}`;
const contexts = new Map();

function report(bus, taskId, state, text) {
  const message = text && { messageId: randomUUID(), role: "ROLE_AGENT", parts: [{ text }] };
  const status = { state: `TASK_STATE_${state}`, message, timestamp: new Date().toISOString() };
  const event = { taskId, contextId: contexts.get(taskId), status };
  bus.publish(AgentEvent.statusUpdate(a2a.TaskStatusUpdateEvent.fromJSON(event)));
}

const executor = {
  async execute({ taskId, contextId, task, userMessage }, bus) {
    contexts.set(taskId, contextId);
    const sent = a2a.Message.toJSON(userMessage);
    const fresh = { id: taskId, contextId, status: { state: "TASK_STATE_SUBMITTED" }, history: [sent] };
    bus.publish(AgentEvent.task(task ?? a2a.Task.fromJSON(fresh)));
    report(bus, taskId, "WORKING", "on it");
    const words = sent.parts.map((part) => part.text ?? "").join("");
    if (words === "ask") return report(bus, taskId, "INPUT_REQUIRED", "Which?");
    if (words === "fail") return report(bus, taskId, "FAILED", "out of coffee");
    await sleep({ wait: 600_000, slow: 1000 }[words] ?? 0);
    const others = sent.parts.filter((part) => !("text" in part));
    for (const [append, parts] of [[false, [{ text: "js(" }]], [true, [{ text: `${words})` }, ...others]]]) {
      const event = { taskId, contextId, append, artifact: { artifactId: "a", parts } };
      bus.publish(AgentEvent.artifactUpdate(a2a.TaskArtifactUpdateEvent.fromJSON(event)));
    }
    report(bus, taskId, "COMPLETED");
  },
  async cancelTask(taskId, bus) {
    report(bus, taskId, "CANCELED");
  },
};

const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
const sign = a2a.generateAgentCardSignature(privateKey, { alg: "ES256", typ: "JOSE", kid: "k", jku: `${base}/keys` });
const card = await sign(
  a2a.AgentCard.fromJSON({
    name: "JS SDK",
    description: "Répète ce qu'on lui dit.",
    version: "1.0.0",
    supportedInterfaces: [
      { url: `${base}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" },
      { url: `${base}/rest`, protocolBinding: "HTTP+JSON", protocolVersion: "1.0" },
    ],
    capabilities: { streaming: true },
    defaultInputModes: ["text/plain"],
    defaultOutputModes: ["text/plain"],
    skills: [{ id: "echo-js", name: "Echo", description: "Echoes.", tags: ["test"] }],
  }),
);

const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
const options = { requestHandler, userBuilder: UserBuilder.noAuthentication };
express()
  .use(`/${a2a.AGENT_CARD_PATH}`, agentCardHandler({ agentCardProvider: requestHandler }))
  .use("/rpc", jsonRpcHandler(options))
  .use("/rest", restHandler(options))
  .get("/keys", (_, response) => response.json({ keys: [{ ...publicKey.export({ format: "jwk" }), kid: "k" }] }))
  .listen(port, "127.0.0.1");
