import { endingOf } from "../model/ending.js";
import { capitalised } from "../model/format.js";
import { stepAddress } from "../routes.js";
import { html } from "../view.js";
import { Text } from "./content.js";
import { Badge, Panel, StateIcon } from "./widgets.js";

const DECISIONS = { approve: "Approved", revise: "Sent back", replan: "Needs a new plan" };

const labelOf = (verdict) =>
  verdict.final && verdict.decision !== "approve" ? "Rejected" : DECISIONS[verdict.decision];

export function Review({ run }) {
  const { verdicts } = run;
  const taskId = run.task.id;
  const last = verdicts.at(-1);
  const ending = endingOf(run);
  const approved = ending?.outcome === "not-verified" ? "unverified" : "passed";
  const state = last.decision === "approve" ? approved : "failed";
  const earlier = (verdict, index) => html`
    <details>
      <summary>Round ${index + 1}: ${labelOf(verdict)}</summary>
      <${Verdict} taskId=${taskId} verdict=${verdict} />
    </details>
  `;
  return html`
    <${Panel} title="Review" aside=${html`<${Badge} state=${state} label=${labelOf(last)} />`}>
      <div class="body stack">
        <${Verdict} taskId=${taskId} verdict=${last} />
        ${verdicts.slice(0, -1).map(earlier)}
      </div>
    <//>
  `;
}

function Verdict({ taskId, verdict: { reason, checks = [], feedback = {} } }) {
  const stepLink = (step) => html`<a href=${stepAddress(taskId, step)}>${step}</a>`;
  const check = ({ name, outcome, detail, step }) => html`
    <li>
      <${StateIcon} state=${outcome} />
      <strong>${capitalised(name)}</strong>
      <span class="text muted">${outcome === "unverified" && "Not verified. "}${detail}</span>
      <small>${step && stepLink(step)}</small>
    </li>
  `;
  return html`
    <div class="stack">
      ${reason && html`<${Text} text=${reason} />`}
      ${checks.length > 0 && html`<ul class="checks">${checks.map(check)}</ul>`}
      ${Object.entries(feedback).map(
        ([step, words]) => html`<p class="text">To ${stepLink(step)}: ${words}</p>`,
      )}
    </div>
  `;
}
