// The registry.
import { counted } from "../model/format.js";
import { api } from "../network/session.js";
import { html, useState, useTitle } from "../view.js";
import { AgentCard, pathOf } from "./agent_card.js";
import { Notice, useNotice } from "./notice.js";
import { Register } from "./register.js";
import { usePolled } from "./watching.js";
import { Confirm, Empty, Heading, Loading, Problem } from "./widgets.js";

const SHOWN = 100;
const POLL_SECONDS = 5;

export function AgentsPage({ session }) {
  const [query, setQuery] = useState("");
  const [removing, setRemoving] = useState("");
  const [notice, say] = useNotice();
  const path = `agents?${new URLSearchParams({ q: query.trim(), limit: SHOWN })}`;
  const { found, error, reload } = usePolled(
    (signal) => api(path, { signal }),
    [path],
    POLL_SECONDS,
  );
  const agents = found?.agents;
  const mayChange = session.scopes.includes("agents:write");
  useTitle("Agents");

  function done(text) {
    setRemoving("");
    say(text);
    reload();
  }
  const card = (agent) => html`
    <${AgentCard}
      key=${agent.name}
      agent=${agent}
      onRemove=${mayChange && (() => setRemoving(agent.name))}
    />
  `;
  let list = html`<div class="agents">${agents?.map(card)}</div>`;
  if (!agents) list = !error && html`<${Loading} />`;
  else if (!agents.length && query) {
    list = html`<${Empty} icon="search" title="No agent matches">Try other words.<//>`;
  } else if (!agents.length) {
    list = html`
      <${Empty} icon="agents" title="No agents yet">Any A2A agent can join by its address.<//>
    `;
  }
  const search = html`
    <input
      class="search"
      type="search"
      placeholder="Search by skill"
      aria-label="Search by skill"
      value=${query}
      onInput=${(event) => setQuery(event.target.value)}
    />
  `;
  return html`
    <div class="page">
      <${Heading} title="Agents" aside=${search}>Who can do the steps of a task.<//>
      ${
        mayChange
          ? html`<${Register} notice=${notice} onRegistered=${done} />`
          : html`<p class="muted">Registering an agent needs the scope agents:write.</p>`
      }
      <${Notice} notice=${notice} />
      <${Problem} text=${error} />
      ${list}
      ${agents?.length === SHOWN && html`<p class="muted">Search to find the rest.</p>`}
      ${
        removing &&
        html`
        <${Removal} name=${removing} onRemoved=${done} onClose=${() => setRemoving("")} />
      `
      }
    </div>
  `;
}

function Removal({ name, onRemoved, onClose }) {
  const count = (signal) => api(`${pathOf(name)}?open_tasks=true`, { signal });
  const { found, error } = usePolled(count, [name]);
  const open = found?.open_tasks;
  const left = open > 0 && `It has ${counted(open, "open task")}, which it will still finish.`;
  async function remove() {
    await api(pathOf(name), { method: "DELETE" });
    onRemoved(`Removed ${name}. ${left || ""}`.trim());
  }
  let words = "Counting its open tasks…";
  if (left)
    words = html`<strong>${left}</strong> It gets no new work, and is forgotten after that.`;
  else if (found)
    words = "It has no open tasks. It gets no new work, and its credentials are forgotten.";
  else if (error) words = `Its open tasks could not be counted. ${error}`;
  return html`
    <${Confirm}
      title="Remove ${name}?"
      verb="Remove the agent"
      ready=${Boolean(found || error)}
      onConfirm=${remove}
      onClose=${onClose}
    >
      ${words}
    <//>
  `;
}
