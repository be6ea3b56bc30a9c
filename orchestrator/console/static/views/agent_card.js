// An agent in the list, and the parts that its own page shares.
import { counted } from "../model/format.js";
import { address } from "../routes.js";
import { html } from "../view.js";
import { Icon } from "./icons.js";
import { Badge, Callout, Facts, Problem } from "./widgets.js";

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

export const pathOf = (name) => `agents/${encodeURIComponent(name)}`;

export const Health = ({ agent }) =>
  agent.healthy
    ? html`<${Badge} state="passed" label="Healthy" />`
    : html`<${Badge} state="failed" label="Unhealthy" />`;

export function Signature({ agent }) {
  const [tone, words] = SIGNATURES[agent.signature];
  return html`<span class="signature row tone-${tone}"><${Icon} name="shield" />${words}</span>`;
}

export function Skills({ agent: { skills, description: whole }, limit = Infinity }) {
  const more = skills.length - limit;
  const skill = ({ name, description }) => html`
    <li>
      <strong class="clip">${name}</strong>
      ${description !== whole && html`<p class="muted">${description}</p>`}
    </li>
  `;
  return html`
    <ul class="skills" aria-label="Skills">
      ${skills.slice(0, limit).map(skill)}
      ${more > 0 && html`<li class="muted">and ${counted(more, "more skill")}</li>`}
    </ul>
  `;
}

/** How the network reaches it, and what is wrong with that. */
export function Connection({ agent }) {
  const facts = [
    AUTH_TYPES[agent.auth.type],
    agent.pool && agent.pool !== agent.name && `Pool ${agent.pool}`,
    agent.latency_ms !== null && `${Math.round(agent.latency_ms)} ms`,
    agent.load > 0 && `${agent.load} running`,
  ];
  return html`
    <${Problem} text=${!agent.healthy && agent.last_error} />
    ${agent.warnings.map((text) => html`<${Callout} tone="asking" text=${text} />`)}
    <div class="connection">
      <code class="clip muted" title=${agent.url}>${agent.url}</code>
      <${Facts} items=${facts} />
    </div>
  `;
}

/** Without `onRemove`, the person may not remove it. */
export const AgentCard = ({ agent, onRemove }) => html`
  <article class="panel agent-card" aria-label=${agent.name}>
    <header>
      <h2 class="clip">
        <a href=${address("agents", agent.name)}>${agent.name}<${Icon} name="chevron" /></a>
      </h2>
      <${Health} agent=${agent} />
    </header>
    <div class="body stack">
      <p class="clamp" dir="auto">${agent.description}</p>
      <${Skills} agent=${agent} limit=${SHOWN_SKILLS} />
      <${Connection} agent=${agent} />
    </div>
    <footer class="row">
      <${Signature} agent=${agent} />
      ${
        onRemove &&
        html`
        <button type="button" class="plain push" onClick=${onRemove}>Remove</button>
      `
      }
    </footer>
  </article>
`;
