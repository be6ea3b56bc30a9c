// What a turn opens to: its plan, timeline, evidence, review, artifacts and events.
import { spending } from "../model/format.js";
import { isDraft } from "../model/run.js";
import { html, useState } from "../view.js";
import { Downloads, save, Text } from "./content.js";
import { PlanPanels } from "./plan.js";
import { Review } from "./review.js";
import { Copy, Facts, IconButton, Panel } from "./widgets.js";

const SHOWN_ACTIVITY = 500;

export function TurnDetails({ run, stepId, forwarded }) {
  const { task } = run;
  const artifacts = task.artifacts.filter((each) => !isDraft(each));
  const download = () => save(`task-${task.id}.json`, JSON.stringify(task, null, 2));
  return html`
    <div class="details">
      ${run.plan.length > 0 && html`<${PlanPanels} run=${run} stepId=${stepId} />`}
      ${!forwarded && run.verdicts.length > 0 && html`<${Review} run=${run} />`}
      ${
        artifacts.length > 0 &&
        html`
        <${Panel} title="Artifacts">
          <div class="body row wrap"><${Downloads} artifacts=${artifacts} /></div>
        <//>
      `
      }
      <${Activity} entries=${run.activity} />
      <${Facts} items=${spending(task.metadata.usage)} />
      <div class="row end">
        <code class="muted clip">${task.id}</code>
        <${Copy} label="Copy the task's id" text=${() => task.id} />
        <${IconButton} icon="download" label="Download the task as JSON" onClick=${download} />
      </div>
    </div>
  `;
}

function Activity({ entries }) {
  const [open, setOpen] = useState(false);
  const earlier = entries.length - SHOWN_ACTIVITY;
  const line = ({ by, text }) => html`
    <li class="by-${by}"><${Text} text=${by === "you" ? `You: ${text}` : text} /></li>
  `;
  return html`
    <details class="panel activity" onToggle=${(event) => setOpen(event.target.open)}>
      <summary>Activity <small>${entries.length}</small></summary>
      ${
        open &&
        html`
        <ol class="body">
          ${earlier > 0 && html`<li>The task's JSON has ${earlier} earlier events.</li>`}
          ${entries.slice(-SHOWN_ACTIVITY).map(line)}
        </ol>
      `
      }
    </details>
  `;
}
