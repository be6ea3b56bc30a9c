// The schedules and webhooks that start runs by themselves.
import { capitalised, stateLabel } from "../model/format.js";
import { othersState } from "../model/summary.js";
import { api } from "../network/session.js";
import { address } from "../routes.js";
import { html, useAction, useState, useTitle } from "../view.js";
import { Icon } from "./icons.js";
import { NewTrigger, SCHEDULES, SIGNATURES } from "./new_trigger.js";
import { Notice, useNotice } from "./notice.js";
import { usePolled } from "./watching.js";
import {
  Badge,
  Confirm,
  Copyable,
  Empty,
  Facts,
  Heading,
  Loading,
  Problem,
  StateIcon,
} from "./widgets.js";

const POLL_SECONDS = 5;
const TIME = {
  weekday: "short",
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
  timeZoneName: "short",
};

const pathOf = (name) => `triggers/${encodeURIComponent(name)}`;

function Time({ at }) {
  const time = new Date(at);
  const year = time.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const words = time.toLocaleString(undefined, { ...TIME, year });
  return html`<time datetime=${at} title=${time.toString()}>${words}</time>`;
}

export function TriggersPage({ session }) {
  const { found, error, reload } = usePolled(
    (signal) => api("triggers", { signal }),
    [],
    POLL_SECONDS,
  );
  const [adding, setAdding] = useState(false);
  const [removing, setRemoving] = useState("");
  const [notice, say] = useNotice();
  useTitle("Triggers");

  function done(text) {
    setAdding(false);
    setRemoving("");
    say(text);
    reload();
  }
  async function remove() {
    await api(pathOf(removing), { method: "DELETE" });
    done(`Removed ${removing}.`);
  }
  function changed() {
    say("");
    reload();
  }
  const card = (trigger) => html`
    <${Trigger}
      key=${trigger.name}
      trigger=${trigger}
      session=${session}
      onChanged=${changed}
      onRemove=${() => setRemoving(trigger.name)}
    />
  `;
  let list = !error && html`<${Loading} />`;
  if (found?.triggers.length) list = found.triggers.map(card);
  else if (found) {
    list = html`
      <${Empty} icon="clock" title="No triggers yet">
        Add one to run a goal every morning, or whenever another system calls.
      <//>
    `;
  }
  const add =
    session.tasks.mayRun &&
    html`
    <button type="button" class="primary" onClick=${() => setAdding(true)}>
      <${Icon} name="plus" />New trigger
    </button>
  `;
  return html`
    <div class="page">
      <${Heading} title="Triggers" aside=${add}>Runs that start on a schedule or by a webhook.<//>
      <${Notice} notice=${notice} />
      <${Problem} text=${error} />
      ${list}
      ${
        adding &&
        html`
        <${NewTrigger}
          onAdded=${(name) => done(`Added ${name}.`)}
          onClose=${() => setAdding(false)}
        />
      `
      }
      ${
        removing &&
        html`
        <${Confirm}
          title="Remove ${removing}?"
          verb="Remove the trigger"
          onConfirm=${remove}
          onClose=${() => setRemoving("")}
        >
          It starts no more runs. Those that it has started are kept.
        <//>
      `
      }
    </div>
  `;
}

function Trigger({ trigger, session, onChanged, onRemove }) {
  const { name, goal, agent, cron, timezone, webhook, url, owner, paused, problem, runs } = trigger;
  const action = useAction();
  const verb = paused ? "resume" : "pause";
  const toggle = () =>
    action.run(() => api(`${pathOf(name)}/${verb}`, { method: "POST" }).then(onChanged));
  // Only an administrator is shown other people's, whose tasks she reads as an operator.
  const own = [session.name, session.subject].includes(owner);
  const facts = [
    cron && (SCHEDULES[cron] ?? html`<code>${cron}</code>`),
    timezone,
    trigger.overlap === "skip" && "One run at a time",
    webhook && (SIGNATURES[webhook] ?? webhook),
    agent && `Sent to ${agent}`,
    !own && `Owned by ${owner}`,
  ];
  let badge = html`<${Badge} state="passed" label="Active" />`;
  if (paused) badge = html`<${Badge} state="skipped" label="Paused" />`;
  else if (problem) badge = html`<${Badge} state="failed" label="Cannot run" />`;
  const next = trigger.next_run ? html`<${Time} at=${trigger.next_run} />` : "None";
  const lastRun = (run) => html`<${LastRun} run=${run} own=${own} />`;
  const controls = html`
    <div class="row">
      <button type="button" class="plain" onClick=${toggle}>${capitalised(verb)}</button>
      <button type="button" class="plain" onClick=${onRemove}>Remove</button>
    </div>
  `;
  return html`
    <article class="panel trigger" aria-label=${name}>
      <header>
        <div class="row wrap name">
          <${Icon} name=${cron ? "clock" : "bolt"} />
          <h2 class="clip">${name}</h2>
          ${badge}
        </div>
        ${session.tasks.mayRun && controls}
      </header>
      <div class="body halves">
        <div class="stack">
          ${goal && html`<p class="clamp text" dir="auto">${goal}</p>`}
          <${Facts} items=${facts} />
          ${cron && html`<p><span class="muted">Next run:</span> ${next}</p>`}
          ${url && html`<${Copyable} label="Copy the webhook's URL" text=${url} />`}
          <${Problem} text=${action.error || problem} />
        </div>
        <div class="stack">
          <h3>Last runs</h3>
          ${
            runs.length
              ? html`<ol class="runs">${runs.map(lastRun)}</ol>`
              : html`<p class="muted">None yet.</p>`
          }
        </div>
      </div>
    </article>
  `;
}

function LastRun({ run: { at, outcome, task, state, reason }, own }) {
  // A run that started has no state once its task has been deleted.
  const shown = state && othersState(state);
  const words = state ? stateLabel(shown) : capitalised(outcome);
  const link = state && address(own ? "tasks" : "operators", task);
  return html`
    <li>
      <${StateIcon} state=${shown ?? (outcome === "refused" ? "rejected" : "skipped")} />
      ${link ? html`<a href=${link}>${words}</a>` : html`<span>${words}</span>`}
      <${Time} at=${at} />
      ${reason && html`<small class="clamp">${reason}</small>`}
    </li>
  `;
}
