// Runs a goal with AG-UI's own client, answers each interrupt with the payload for its message,
// and prints what the client then holds. The client itself checks the order of the events.
// It makes the file `gate`, if one is named, once it has seen a draft.
import { writeFileSync } from "node:fs";
import { HttpAgent } from "@ag-ui/client";

const { url, token, goal, options, payloads, gate } = JSON.parse(process.argv[2]);
const agent = new HttpAgent({ url, headers: { Authorization: `Bearer ${token}` } });
const runs = [];

async function run(parameters) {
  const events = [];
  runs.push(events);
  const onEvent = ({ event }) => {
    events.push(event);
    if (gate && event.delta?.[0]?.path?.endsWith("/draft")) writeFileSync(gate, "");
  };
  await agent.runAgent(parameters, { onEvent });
}

agent.addMessage({ id: "goal", role: "user", content: goal });
await run({ forwardedProps: { deputize: options } });
while (agent.pendingInterrupts.length) {
  const resume = agent.pendingInterrupts.map(({ id, message }) => ({
    interruptId: id,
    status: "resolved",
    payload: payloads[message],
  }));
  await run({ resume });
}
console.log(JSON.stringify({ runs, messages: agent.messages, state: agent.state }));
