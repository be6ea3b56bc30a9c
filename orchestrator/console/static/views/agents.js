// The registry.
import { pause } from "../network/http.js";
import { api } from "../network/session.js";
import { html, useEffect, useState, useTitle, useVisible } from "../view.js";
import { AgentCard } from "./agent_card.js";
import { Register } from "./register.js";
import { Empty, Loading, Problem } from "./widgets.js";

const SHOWN = 100;
const POLL_SECONDS = 5;
const TYPING_SECONDS = 0.2;

function useAgents(query) {
  const [found, setFound] = useState({});
  const [changes, setChanges] = useState(0);
  const visible = useVisible();
  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    async function poll() {
      if (query) await pause(TYPING_SECONDS, signal);
      while (visible && !signal.aborted) {
        try {
          setFound(
            await api(`agents?${new URLSearchParams({ q: query, limit: SHOWN })}`, { signal }),
          );
        } catch (error) {
          if (!signal.aborted) setFound(({ agents }) => ({ agents, error: error.message }));
        }
        await pause(POLL_SECONDS, signal);
      }
    }
    poll();
    return () => stop.abort();
  }, [query, changes, visible]);
  return { ...found, reload: () => setChanges((count) => count + 1) };
}

export function AgentsPage({ session }) {
  const [query, setQuery] = useState("");
  const { agents, error, reload } = useAgents(query.trim());
  const mayChange = session.scopes.includes("agents:write");
  useTitle("Agents");

  const card = (agent) =>
    html`<${AgentCard} key=${agent.name} agent=${agent} onRemoved=${mayChange && reload} />`;
  let list = html`<div class="agents">${agents?.map(card)}</div>`;
  if (!agents) list = !error && html`<${Loading} />`;
  else if (!agents.length && query)
    list = html`<${Empty} title="No agent matches">Try other words.<//>`;
  else if (!agents.length) {
    list = html`<${Empty} title="No agents yet">Any A2A agent can join by its address.<//>`;
  }
  return html`
    <div class="page">
      <header class="row wrap">
        <h1>Agents</h1>
        <input
          class="push search"
          type="search"
          placeholder="Search by skill"
          aria-label="Search by skill"
          value=${query}
          onInput=${(event) => setQuery(event.target.value)}
        />
      </header>
      ${
        mayChange
          ? html`<${Register} onRegistered=${reload} />`
          : html`<p class="muted">Registering an agent needs the scope agents:write.</p>`
      }
      <${Problem} text=${error} />
      ${list}
      ${agents?.length === SHOWN && html`<p class="muted">Search to find the rest.</p>`}
    </div>
  `;
}
