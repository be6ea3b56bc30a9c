// The form that registers an agent.
import { api } from "../network/session.js";
import { filledIn, html, useAction, useEffect, useState } from "../view.js";
import { AUTH_TYPES } from "./agent_card.js";
import { options, Problem } from "./widgets.js";

const secret = { type: "password", autocomplete: "new-password", required: true };
const AUTH_FIELDS = {
  bearer: [["token", "Token", secret]],
  api_key: [
    ["header", "Header", { placeholder: "X-API-Key" }],
    ["key", "Key", secret],
  ],
  oauth2: [
    ["token_url", "Token URL", { required: true }],
    ["client_id", "Client id", { required: true }],
    ["client_secret", "Client secret", secret],
    ["scope", "Scope", {}],
  ],
};

const SENT = {
  none: "no credentials",
  network: "this network's tokens",
  bearer: "a bearer token",
  api_key: "an API key",
  oauth2: "an OAuth2 client's tokens",
};

/** `notice` is the page's latest, which takes the place of an error here. */
export function Register({ notice, onRegistered }) {
  const [type, setType] = useState("");
  const action = useAction();
  useEffect(() => void (notice && action.clear()), [notice]);

  function submit(event) {
    event.preventDefault();
    const form = event.target;
    action.run(async () => {
      const { url, name, ...fields } = filledIn(form);
      // With no `auth`, an agent that is registered again keeps the credentials that it has.
      const auth = type ? { type, ...fields } : undefined;
      const agent = await api("agents", { body: { url, name, auth } });
      form.reset();
      setType("");
      onRegistered(`Registered ${agent.name}. It is sent ${SENT[agent.auth.type]}.`);
    });
  }
  const field = ([name, label, attributes]) => html`
    <label key="${type} ${name}">
      ${label}<input name=${name} autocomplete="off" ...${attributes} />
    </label>
  `;
  return html`
    <form
      class="panel register stack"
      aria-label="Register an agent"
      novalidate
      onSubmit=${submit}
      onInput=${action.clear}
    >
      <div class="row">
        <input
          name="url"
          inputmode="url"
          aria-label="Agent URL"
          placeholder="Agent or card URL"
          autocomplete="off"
          required
        />
        <button class="primary" aria-disabled=${action.busy}>
          ${action.busy ? "Reading its card…" : "Register"}
        </button>
      </div>
      <details>
        <summary>Name and credentials</summary>
        <div class="fields">
          <label>Name<input name="name" placeholder="As on its card" autocomplete="off" /></label>
          <label>
            Credentials
            <select value=${type} onChange=${(event) => setType(event.target.value)}>
              ${options({ "": "Keep any that it has", ...AUTH_TYPES })}
            </select>
          </label>
          ${AUTH_FIELDS[type]?.map(field)}
        </div>
      </details>
      <${Problem} text=${action.error} />
    </form>
  `;
}
