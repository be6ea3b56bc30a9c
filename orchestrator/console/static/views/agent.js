// One agent: its address on the network, how to call it, and its card.
import { api } from "../network/session.js";
import { html, useState, useTitle } from "../view.js";
import { Connection, Health, pathOf, Signature, Skills } from "./agent_card.js";
import { Data } from "./content.js";
import { usePolled } from "./watching.js";
import { Back, Choice, Copy, Copyable, Loading, Panel, Problem } from "./widgets.js";

const POLL_SECONDS = 5;
const LANGUAGES = { curl: "curl", python: "Python" };

const inShell = (text) => `'${text.replaceAll("'", "'\\''")}'`;

// They hold nothing that the agent wrote, since they are pasted into a terminal.
const SNIPPETS = {
  curl: (address) => String.raw`curl ${inShell(`${address}message:send`)} \
  -H "Authorization: Bearer $DEPUTIZE_TOKEN" \
  -H 'A2A-Version: 1.0' -H 'Content-Type: application/json' \
  -d '{"message": {"messageId": "'"$(date +%s)-$RANDOM"'",
       "role": "ROLE_USER", "parts": [{"text": "Hello"}]}}'`,
  python: (address) => `import asyncio
import os

from deputize import Client

ADDRESS = ${JSON.stringify(address)}


async def main() -> None:
    async with Client(ADDRESS, token=os.environ["DEPUTIZE_TOKEN"]) as client:
        task = await client.run("Hello")
        print(task.answer)


asyncio.run(main())`,
};

export function AgentPage({ name }) {
  const read = (signal) => api(pathOf(name), { signal });
  const { found: agent, error } = usePolled(read, [name], POLL_SECONDS);
  useTitle(name);
  return html`
    <div class="page narrow">
      <${Back} to="agents">All agents<//>
      <${Problem} text=${error} />
      ${agent ? html`<${Agent} agent=${agent} />` : !error && html`<${Loading} />`}
    </div>
  `;
}

function Agent({ agent }) {
  const [language, setLanguage] = useState("curl");
  const snippet = SNIPPETS[language](agent.address);
  const controls = html`
    <${Choice} label="Language" of=${LANGUAGES} value=${language} set=${setLanguage} />
    <${Copy} label="Copy the snippet" text=${() => snippet} />
  `;
  return html`
    <header class="stack">
      <div class="row wrap">
        <h1>${agent.name}</h1>
        <${Health} agent=${agent} />
      </div>
      <p class="text muted" dir="auto">${agent.description}</p>
    </header>
    <${Panel} title="Address on the network">
      <div class="body stack">
        <${Copyable} label="Copy the address" text=${agent.address} />
        <p class="muted">
          Any A2A client can call it here with one of this network's tokens. The agent's own
          credentials stay in the registry.
        </p>
      </div>
    <//>
    <${Panel} title="Call it" aside=${controls}>
      <div class="body stack">
        <pre class="snippet" tabindex="0">${snippet}</pre>
        <p class="row wrap muted">
          First get a token: <code>export DEPUTIZE_TOKEN=$(deputize token)</code>
        </p>
      </div>
    <//>
    ${
      agent.skills.length > 0 &&
      html`<${Panel} title="Skills"><div class="body"><${Skills} agent=${agent} /></div><//>`
    }
    <${Panel} title="Registration" aside=${html`<${Signature} agent=${agent} />`}>
      <div class="body stack">
        <${Connection} agent=${agent} />
        <details>
          <summary>Its card</summary>
          <${Data} data=${agent.card} />
        </details>
      </div>
    <//>
  `;
}
