// Anyone's task, as an operator sees it: to read and to cancel, never to answer.
import { ago, spending } from "../model/format.js";
import { textOf } from "../model/parts.js";
import { Run } from "../model/run.js";
import { othersState, titleOf, updatedAt } from "../model/summary.js";
import { api } from "../network/session.js";
import { html, useMemo, useState, useTitle } from "../view.js";
import { Answer } from "./answer.js";
import { Text } from "./content.js";
import { Notice, useNotice } from "./notice.js";
import { TurnDetails } from "./turn_details.js";
import { usePolled } from "./watching.js";
import { Back, Badge, Confirm, Facts, IconButton, Loading, Panel, Problem } from "./widgets.js";

const TITLE_CHARACTERS = 160;

export function OperatedTask({ id, stepId }) {
  const path = `tasks/${encodeURIComponent(id)}`;
  const { found, error, reload } = usePolled((signal) => api(path, { signal }), [id]);
  const run = useMemo(() => found && new Run(found), [found]);
  const [canceling, setCanceling] = useState(false);
  const [notice, say] = useNotice();
  const goal = run ? titleOf(run.task) : "Task";
  const title = goal.length > TITLE_CHARACTERS ? `${goal.slice(0, TITLE_CHARACTERS)}…` : goal;
  useTitle(title);

  const back = html`<${Back} to="operators">Everyone's tasks<//>`;
  if (!run) {
    const instead = error ? html`<${Problem} text=${error} />` : html`<${Loading} />`;
    return html`<div class="page narrow">${back}${instead}</div>`;
  }
  const { caller, usage, address } = run.task.metadata;
  const stopped = run.ended && run.state !== "completed";
  const reason = stopped && textOf(run.task.status.message?.parts);
  const facts = [`By ${caller}`, ago(updatedAt(run.task), Date.now() / 1000), ...spending(usage)];
  async function cancel() {
    await api(`${path}/cancel`, { method: "POST" }).finally(reload);
    setCanceling(false);
    say("Canceled the task.");
  }
  const waits = ({ approver, text }) => html`
    <${Panel} title="Waiting for ${approver ?? caller}">
      <div class="body stack"><${Text} text=${text} /></div>
    <//>
  `;
  const ask = () => setCanceling(true);
  return html`
    <div class="page narrow operated">
      ${back}
      <h1 dir="auto">${title}</h1>
      <div class="row wrap">
        <${Badge} state=${othersState(run.state)} />
        <${Facts} items=${facts} />
        ${
          !run.ended &&
          html`
          <div class="row push">
            <${IconButton} icon="retry" label="Refresh" onClick=${reload} />
            <button type="button" onClick=${ask}>Cancel</button>
          </div>
        `
        }
      </div>
      <${Notice} notice=${notice} />
      <${Problem} text=${error} />
      ${
        ["failed", "rejected"].includes(run.state)
          ? html`<${Problem} text=${reason || "It gave no reason."} />`
          : reason && html`<p class="text muted">${reason}</p>`
      }
      ${
        title !== goal &&
        html`<${Panel} title="Goal"><div class="body stack"><${Text} text=${goal} /></div><//>`
      }
      ${run.questions.map(waits)}
      <${Answer} run=${run} forwarded=${Boolean(address)} />
      <${TurnDetails} run=${run} stepId=${stepId} forwarded=${Boolean(address)} />
      ${
        canceling &&
        html`
        <${Confirm}
          title="Cancel this task?"
          verb="Cancel the task"
          onConfirm=${cancel}
          onClose=${() => setCanceling(false)}
        >
          Its steps stop, and ${caller} is told that an operator canceled it.
        <//>
      `
      }
    </div>
  `;
}
