// One step: what it was sent, what it did, and what it gave back.
import { counted, duration, spending } from "../model/format.js";
import { secondsOf } from "../model/run.js";
import { stepAddress } from "../routes.js";
import { html, useEffect, useEvent, useRef } from "../view.js";
import { Contents, Data, Text } from "./content.js";
import { Badge, Facts, IconButton, StateIcon } from "./widgets.js";

const DETAIL_HEADINGS = { completed: "Output", failed: "Error", waiting: "Waiting for" };

const Part = ({ title, children }) => html`<div class="stack"><h3>${title}</h3>${children}</div>`;

export function StepDetails({ run, step, now }) {
  const panel = useRef();
  const close = () => location.assign(stepAddress(run.task.id));
  useEffect(() => {
    const opener = document.activeElement;
    panel.current.focus({ preventScroll: true });
    panel.current.scrollIntoView({ block: "nearest" });
    return () => opener.focus({ preventScroll: true });
  }, []);
  useEvent(document, "keydown", (event) => {
    if (event.key === "Escape" && !event.target.closest("dialog, input, textarea")) close();
  });

  const seconds = secondsOf(step, now);
  const facts = [
    step.agent,
    seconds !== null && duration(seconds),
    seconds === null && step.state === "completed" && "Kept from an earlier try",
    step.attempts > 1 && counted(step.attempts, "attempt"),
    ...spending(step.usage),
  ];
  // An event holds only the start of an output. The artifact holds all of it, and its files.
  const output = step.state === "completed" && run.artifact(step.id);
  const link = (id) => html`<a class="chip" href=${stepAddress(run.task.id, id)}>${id}</a>`;
  const links = (title, ids) =>
    ids.length > 0 &&
    html`
      <${Part} title=${title}>
        <div class="row wrap">
          ${ids.map(link)}
        </div>
      <//>
    `;
  const calls = [...step.calls].map(
    ([key, call]) => html`<${Call} key=${key} call=${call} step=${step} />`,
  );
  return html`
    <section class="panel step" aria-label="Step ${step.id}" tabindex="-1" ref=${panel}>
      <header>
        <h2>${step.id}</h2>
        <div class="row">
          <${Badge} state=${step.state} />
          <${IconButton} icon="close" label="Close the step" onClick=${close} />
        </div>
      </header>
      <div class="body">
        <${Facts} items=${facts} />
        ${step.note && html`<${Part} title="Now"><${Text} text=${step.note} /><//>`}
        ${step.input && html`<${Part} title="Input"><${Text} text=${step.input} /><//>`}
        ${calls.length > 0 && html`<${Part} title="Tool calls and evidence">${calls}<//>`}
        ${
          (output || step.detail) &&
          html`
          <${Part} title=${DETAIL_HEADINGS[step.state] ?? "Reason"}>
            ${
              output
                ? html`<${Contents} parts=${output.parts} />`
                : html`<${Text} text=${step.detail} />`
            }
          <//>
        `
        }
        ${links("Needs", step.needs)} ${links(
          "Parts",
          step.parts.map((part) => part.id),
        )}
      </div>
    </section>
  `;
}

function Call({ call, step }) {
  const returned = "result" in call;
  let state = step.state === "completed" ? "skipped" : step.state;
  if (returned) state = call.failed ? "failed" : "completed";
  return html`
    <details class="call" open>
      <summary>
        <${StateIcon} state=${state} /><code class="clip">${call.tool}</code>
        <small>${call.refused ? "refused" : call.acted && "can change things"}</small>
      </summary>
      <${Data} data=${call.arguments ?? {}} />
      ${returned && html`<${Text} code text=${call.result} />`}
    </details>
  `;
}
