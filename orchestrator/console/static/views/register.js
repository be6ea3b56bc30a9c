// The form that registers an agent.
import { api } from "../network/session.js";
import { html, useAction, useState } from "../view.js";
import { AUTH_TYPES } from "./agent_card.js";
import { Icon } from "./icons.js";
import { Problem } from "./widgets.js";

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

export function Register({ onRegistered }) {
  const [type, setType] = useState("none");
  const [registered, setRegistered] = useState("");
  const action = useAction();

  function submit(event) {
    event.preventDefault();
    const form = event.target;
    const filled = [...new FormData(form)].map(([key, value]) => [key, value.trim()]);
    const { url = "", name, ...fields } = Object.fromEntries(filled.filter(([, value]) => value));
    // With no `auth`, an agent that is registered again keeps the credentials that it has.
    const auth = type === "none" ? undefined : { type, ...fields };
    setRegistered("");
    action.run(async () => {
      setRegistered((await api("agents", { body: { url, name, auth } })).name);
      form.reset();
      setType("none");
      onRegistered();
    });
  }
  const field = ([name, label, attributes]) => html`
    <label key="${type} ${name}">
      ${label}<input name=${name} autocomplete="off" ...${attributes} />
    </label>
  `;
  return html`
    <form class="panel register stack" aria-label="Register an agent" onSubmit=${submit}>
      <div class="row">
        <input
          name="url"
          inputmode="url"
          aria-label="Agent URL"
          placeholder="Agent or card URL"
          autocomplete="off"
          required
        />
        <button class="primary" disabled=${action.busy}>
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
              ${Object.entries(AUTH_TYPES).map(
                ([value, label]) => html`<option value=${value}>${label}</option>`,
              )}
            </select>
          </label>
          ${AUTH_FIELDS[type]?.map(field)}
        </div>
      </details>
      <${Problem} text=${action.error} />
      ${
        registered &&
        html`
        <div class="notice tone-good" role="status">
          <${Icon} name="done" />
          <p>Registered ${registered}.</p>
        </div>
      `
      }
    </form>
  `;
}
