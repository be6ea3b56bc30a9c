// Drives the agent at a URL with @a2a-js/sdk's client, and prints what it saw as JSON.
import { randomUUID } from "node:crypto";
import * as a2a from "@a2a-js/sdk";
import { ClientFactory, ClientFactoryOptions } from "@a2a-js/sdk/client";

const [url, binding] = process.argv.slice(2);
const preferences = ClientFactoryOptions.createFrom(ClientFactoryOptions.default, { preferredTransports: [binding] });
const client = await new ClientFactory(preferences).createFromUrl(url);
const options = { serviceParameters: { Authorization: `Bearer ${process.env.TOKEN}` } };

const request = (text, fields = {}, configuration = {}) =>
  a2a.SendMessageRequest.fromJSON({
    message: { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }], ...fields },
    configuration,
  });
const texts = (parts) => parts.map((part) => (part.content.$case === "text" ? part.content.value : "")).join("");
const stateOf = (status) => a2a.TaskState[status.state].replace("TASK_STATE_", "").toLowerCase().replace("_", "-");
const gist = (task) => [stateOf(task.status), texts(task.artifacts[0]?.parts ?? task.status.message?.parts ?? [])];

const seen = { binding: client.transport.protocolName, stream: [] };
seen.send = gist(await client.sendMessage(request("hello"), options));
for await (const { payload } of client.sendMessageStream(request("hello"), options)) {
  const { status, artifact } = payload.value;
  seen.stream.push(payload.$case === "task" ? "task" : status ? stateOf(status) : texts(artifact.parts));
}
const asked = await client.sendMessage(request("ask"), options);
seen.ask = gist(asked);
seen.reply = gist(await client.sendMessage(request("blue", { taskId: asked.id, contextId: asked.contextId }), options));
const { id } = await client.sendMessage(request("wait", {}, { returnImmediately: true }), options);
const canceled = await client.cancelTask(a2a.CancelTaskRequest.fromJSON({ id }), options);
seen.cancel = [stateOf(canceled.status), stateOf((await client.getTask(a2a.GetTaskRequest.fromJSON({ id }), options)).status)];
console.log(JSON.stringify(seen));
