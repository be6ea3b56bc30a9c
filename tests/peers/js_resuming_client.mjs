// Streams a task with @a2a-js/sdk's client, and resubscribes if it is cut off. Prints what it sees.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import * as a2a from "@a2a-js/sdk";
import { ClientFactory, ClientFactoryOptions } from "@a2a-js/sdk/client";

const [url, binding, text] = process.argv.slice(2);
const preferences = ClientFactoryOptions.createFrom(ClientFactoryOptions.default, { preferredTransports: [binding] });
const client = await new ClientFactory(preferences).createFromUrl(url);
const options = { serviceParameters: { Authorization: `Bearer ${process.env.TOKEN}` } };

const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }] };
let events = client.sendMessageStream(a2a.SendMessageRequest.fromJSON({ message }), options);
let id, state;
for (let tries = 0; state !== a2a.TaskState.TASK_STATE_COMPLETED; tries++) {
  try {
    for await (const { payload } of events) {
      if (payload.$case === "task") console.log(id ? "resubscribed" : "started");
      id ??= payload.value.id;
      state = payload.value.status?.state ?? state;
    }
  } catch (error) {
    if (!id || tries > 500) throw error;
  }
  await sleep(300);
  events = client.resubscribeTask(a2a.SubscribeToTaskRequest.fromJSON({ id }), options);
}
const task = await client.getTask(a2a.GetTaskRequest.fromJSON({ id }), options);
console.log(JSON.stringify(task.artifacts.map((each) => [each.artifactId, each.parts[0].content.value])));
