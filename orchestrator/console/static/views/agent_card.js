import { counted } from "../model/format.js";
import { api } from "../network/session.js";
import { html, useAction, useState } from "../view.js";
import { Data } from "./content.js";
import { Icon } from "./icons.js";
import { Badge, closeDialog, Confirm, Dialog, Facts, Problem } from "./widgets.js";

const SHOWN_SKILLS = 6;
const SIGNATURES = {
  unsigned: ["quiet", "Unsigned"],
  unverified: ["asking", "Signed by an unknown key"],
  pinned: ["good", "Signed, key pinned"],
  configured: ["good", "Signed by a trusted key"],
};
export const AUTH_TYPES = {
  none: "No credentials",
  network: "This network's tokens",
  bearer: "Bearer token",
  api_key: "API key",
  oauth2: "OAuth2 client",
};

/** Without `onRemoved`, the person may not remove it. */
export function AgentCard({ agent, onRemoved }) {
  const [removing, setRemoving] = useState(false);
  const [card, setCard] = useState(null);
  const [reading, removal] = [useAction(), useAction()];
  const path = `agents/${encodeURIComponent(agent.name)}`;
  const [tone, signature] = SIGNATURES[agent.signature];
  const facts = [
    AUTH_TYPES[agent.auth.type],
    agent.pool && agent.pool !== agent.name && `Pool ${agent.pool}`,
    agent.latency_ms !== null && `${Math.round(agent.latency_ms)} ms`,
    agent.load > 0 && `${agent.load} running`,
  ];
  const more = agent.skills.length - SHOWN_SKILLS;
  const skill = ({ name, description }) => html`
    <li>
      <strong class="clip">${name}</strong>
      ${description !== agent.description && html`<p class="clamp muted">${description}</p>`}
    </li>
  `;
  const read = () => reading.run(async () => setCard((await api(path)).card));
  const ask = () => setRemoving(true);
  const remove = () => removal.run(() => api(path, { method: "DELETE" }).then(onRemoved));
  return html`
    <article class="panel agent-card" aria-label=${agent.name}>
      <header>
        <h2 class="clip">${agent.name}</h2>
        ${
          agent.healthy
            ? html`<${Badge} state="passed" label="Healthy" />`
            : html`<${Badge} state="failed" label="Unhealthy" />`
        }
      </header>
      <div class="body stack">
        <p class="clamp" dir="auto">${agent.description}</p>
        <ul class="skills" aria-label="Skills">
          ${agent.skills.slice(0, SHOWN_SKILLS).map(skill)}
          ${more > 0 && html`<li class="muted">and ${counted(more, "more skill")}</li>`}
        </ul>
        <${Problem} text=${reading.error || (!agent.healthy && agent.last_error)} />
        ${agent.warnings.map(
          (text) => html`
            <div class="notice tone-asking">
              <${Icon} name="warning" />
              <p class="text">${text}</p>
            </div>
          `,
        )}
        <code class="clip muted" title=${agent.url}>${agent.url}</code>
        <${Facts} items=${facts} />
      </div>
      <footer class="row">
        <span class="signature row tone-${tone}"><${Icon} name="shield" />${signature}</span>
        <button type="button" class="plain push" onClick=${read}>Card</button>
        ${onRemoved && html`<button type="button" class="plain" onClick=${ask}>Remove</button>`}
      </footer>
      ${
        card &&
        html`
        <${Dialog} title="The card of ${agent.name}" onClose=${() => setCard(null)}>
          <${Data} data=${card} />
          <div class="row end"><button type="button" onClick=${closeDialog}>Close</button></div>
        <//>
      `
      }
      ${
        removing &&
        html`
        <${Confirm}
          title="Remove ${agent.name}?"
          verb="Remove the agent"
          action=${removal}
          onConfirm=${remove}
          onClose=${() => setRemoving(false)}
        >
          It gets no more steps, and its credentials are forgotten.
        <//>
      `
      }
    </article>
  `;
}
