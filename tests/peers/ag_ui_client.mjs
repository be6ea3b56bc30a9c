// Runs a goal with AG-UI's own client, answers each interrupt with the payload for its message,
// and prints what the client then holds. The client itself checks the order of the events.
import { HttpAgent } from "@ag-ui/client";

const { url, token, goal, options, payloads } = JSON.parse(process.argv[2]);
const agent = new HttpAgent({ url, headers: { Authorization: `Bearer ${token}` } });
const runs = [];

async function run(parameters) {
  const events = [];
  runs.push(events);
  await agent.runAgent(parameters, { onEvent: ({ event }) => void events.push(event) });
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
