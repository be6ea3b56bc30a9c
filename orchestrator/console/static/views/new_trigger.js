// The dialog that adds a trigger, and then shows a webhook's secret.
import { api } from "../network/session.js";
import { filledIn, html, useAction, useState } from "../view.js";
import { AgentChoice } from "./composer.js";
import { Choice, closeDialog, Copyable, Dialog, options, Problem } from "./widgets.js";

export const SCHEDULES = {
  "0 8 * * mon-fri": "Weekdays at 08:00",
  "0 8 * * *": "Every day at 08:00",
  "0 8 * * mon": "Mondays at 08:00",
  "0 * * * *": "Every hour",
};
export const SIGNATURES = { standard: "Standard Webhooks", github: "GitHub" };
const KINDS = { schedule: "On a schedule", webhook: "By a webhook" };

export function NewTrigger({ onAdded, onClose }) {
  const [kind, setKind] = useState("schedule");
  const [agent, setAgent] = useState("");
  const [hook, setHook] = useState(null);
  const action = useAction();
  if (hook) return html`<${Secret} hook=${hook} onClose=${() => onAdded(hook.name)} />`;

  function submit(event) {
    event.preventDefault();
    action.run(async () => {
      const { cost, ...fields } = filledIn(event.target);
      const budget = cost && { cost: Number(cost) };
      const added = await api("triggers", {
        body: { ...fields, budget, agent: agent || undefined },
      });
      if (added.secret) setHook(added);
      else onAdded(added.name);
    });
  }
  const scheduled = kind === "schedule";
  const hint = scheduled ? "What should be done?" : "Such as: Triage {{ body.issue.title }}";
  return html`
    <${Dialog} title="New trigger" onClose=${onClose}>
      <form class="fields" novalidate onSubmit=${submit} onInput=${action.clear}>
        <label class="wide">
          Name
          <input
            name="name"
            maxlength="64"
            placeholder="morning-digest"
            autocomplete="off"
            required
          />
        </label>
        <label class="wide">
          Goal<textarea name="goal" rows="2" dir="auto" placeholder=${hint} required=${scheduled} />
        </label>
        <div class="wide">
          <${Choice} label="It starts" of=${KINDS} value=${kind} set=${setKind} />
        </div>
        ${
          scheduled
            ? html`<${Schedule} />`
            : html`
              <label class="wide">
                Signed as<select name="webhook">${options(SIGNATURES)}</select>
              </label>
            `
        }
        <label>Agent<${AgentChoice} agent=${agent} onChoose=${setAgent} /></label>
        <label>
          Budget for each run, in dollars
          <input name="cost" type="number" min="0" step="any" placeholder="No limit" />
        </label>
        <div class="wide stack">
          <${Problem} text=${action.error} />
          <div class="row end">
            <button type="button" onClick=${closeDialog}>Cancel</button>
            <button class="primary" aria-disabled=${action.busy}>Add the trigger</button>
          </div>
        </div>
      </form>
    <//>
  `;
}

function Schedule() {
  const [cron, setCron] = useState(Object.keys(SCHEDULES)[0]);
  const take = (event) => setCron(event.target.value);
  const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return html`
    <label>
      When
      <select value=${Object.hasOwn(SCHEDULES, cron) ? cron : ""} onChange=${take}>
        ${options({ ...SCHEDULES, "": "Another time" })}
      </select>
    </label>
    <label>
      Cron expression
      <input
        name="cron"
        value=${cron}
        placeholder="minute hour day month weekday"
        required
        onInput=${take}
      />
    </label>
    <label>Time zone<input name="timezone" list="zones" defaultValue=${here} required /></label>
    <datalist id="zones">
      ${Intl.supportedValuesOf("timeZone").map((zone) => html`<option value=${zone} />`)}
    </datalist>
    <label>
      If the last run has not ended
      <select name="overlap">${options({ allow: "Start another", skip: "Skip this one" })}</select>
    </label>
  `;
}

const Secret = ({ hook: { name, url, secret }, onClose }) => html`
  <${Dialog} title="Set up the webhook ${name}" onClose=${onClose}>
    <p>Give these to the sender. Copy the secret now, since it is not shown again.</p>
    <div class="stack">
      <h3>URL</h3>
      <${Copyable} label="Copy the URL" text=${url} />
      <h3>Secret</h3>
      <${Copyable} label="Copy the secret" text=${secret} />
    </div>
    <div class="row end">
      <button type="button" class="primary" onClick=${closeDialog}>Done</button>
    </div>
  <//>
`;
