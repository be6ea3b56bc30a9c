// The form that sends a goal.
import { size } from "../model/format.js";
import { filePart } from "../model/parts.js";
import { api } from "../network/session.js";
import { go } from "../routes.js";
import { html, submitOnEnter, useAction, useDraft, useEffect, useRef, useState } from "../view.js";
import { useDroppedFiles } from "./dropping.js";
import { Icon } from "./icons.js";
import { IconButton, Problem } from "./widgets.js";

/**
 * With `contextId`, the goal follows up on earlier tasks, whose options are `kept` until the person
 * changes them. `wait` says why it cannot be sent yet.
 */
export function Composer({ session, contextId, label, placeholder, kept, wait }) {
  const [goal, setGoal] = useDraft(contextId ?? "goal");
  const [chosen, setChosen] = useDraft(`${contextId ?? "goal"} options`);
  const [files, setFiles] = useState([]);
  const [text, picker] = [useRef(), useRef()];
  const action = useAction();
  const attach = (more) => setFiles((before) => [...before, ...more]);
  useDroppedFiles(attach);
  useEffect(() => void (contextId || text.current.focus()), []);

  const changes = JSON.parse(chosen || "{}");
  const { agent = "", approve = false } = { ...kept, ...changes };
  const choose = (change) => setChosen(JSON.stringify({ ...changes, ...change }));

  function submit(event) {
    event.preventDefault();
    if (wait) return;
    const options = { ...(agent && { agent }), ...(approve && { approve_plan: true }) };
    action.run(async () => {
      if (!goal.trim()) throw new Error("Say what should be done.");
      checkSize(files, session.max_body_bytes);
      const data = Object.keys(options).length ? [{ data: options }] : [];
      const parts = [{ text: goal }, ...data, ...(await Promise.all(files.map(filePart)))];
      const task = await session.tasks.send(parts, { contextId });
      setGoal("");
      setChosen("");
      setFiles((now) => now.filter((file) => !files.includes(file)));
      go("tasks", task.id);
    });
  }
  function pick(event) {
    attach([...event.target.files]);
    event.target.value = "";
  }
  function paste(event) {
    // Text that is copied from a document may come with a picture of itself.
    if (!event.clipboardData.types.includes("text/plain")) attach([...event.clipboardData.files]);
  }
  const attached = (file) => html`
    <li class="chip">
      <${Icon} name="file" /><span class="clip">${file.name}</span><small>${size(file.size)}</small>
      <${IconButton}
        icon="close"
        label="Remove ${file.name}"
        onClick=${() => setFiles(files.filter((each) => each !== file))}
      />
    </li>
  `;
  return html`
    <form class="composer" onSubmit=${submit}>
      <textarea
        ref=${text}
        aria-label=${label}
        placeholder=${placeholder}
        rows=${contextId ? 1 : 4}
        dir="auto"
        value=${goal}
        onInput=${(event) => setGoal(event.target.value)}
        onKeyDown=${submitOnEnter}
        onPaste=${paste}
      />
      ${files.length > 0 && html`<ul class="row wrap">${files.map(attached)}</ul>`}
      <${Problem} text=${action.error} />
      ${wait && goal && html`<small role="status">${wait}</small>`}
      <div class="row options">
        <input ref=${picker} type="file" multiple hidden onChange=${pick} />
        <${IconButton} icon="attach" label="Attach files" onClick=${() => picker.current.click()} />
        <div class="row wrap">
          <${AgentChoice} agent=${agent} onChoose=${(name) => choose({ agent: name })} />
          <label class="row ${approve ? "set" : ""}">
            <input
              type="checkbox"
              checked=${approve}
              onChange=${(event) => choose({ approve: event.target.checked })}
            />
            Approve the plan first
          </label>
        </div>
        <button class="primary push" disabled=${action.busy || Boolean(wait)} title=${wait}>
          Run
        </button>
      </div>
    </form>
  `;
}

export function AgentChoice({ agent, onChoose }) {
  const [names, setNames] = useState([]);
  useEffect(() => {
    // Without the list, the planner can still choose.
    api("agents?limit=500").then(
      (found) => setNames(found.agents.map(({ name }) => name)),
      () => {},
    );
  }, []);
  // The chosen one stays on show even if it is not listed, since it is what will be sent.
  const offered = [...new Set([...names, agent])].filter(Boolean);
  return html`
    <select
      class=${agent ? "set" : ""}
      aria-label="Agent"
      value=${agent}
      onChange=${(event) => onChoose(event.target.value)}
    >
      <option value="">Any agent</option>
      ${offered.map((name) => html`<option key=${name} value=${name}>Send to ${name}</option>`)}
    </select>
  `;
}

function checkSize(files, maxBodyBytes) {
  // Files travel in base64, which takes four bytes for three.
  const [total, limit] = [files.reduce((sum, file) => sum + file.size, 0), maxBodyBytes * 0.75];
  if (total > limit) {
    throw new Error(
      `The files hold ${size(total)}, and this network takes ${size(limit)} at most.`,
    );
  }
}
