// The form that sends a goal.
import { size } from "../model/format.js";
import { filePart } from "../model/parts.js";
import { sendMessage } from "../network/a2a.js";
import { go } from "../routes.js";
import { html, submitOnEnter, useAction, useDraft, useEffect, useRef, useState } from "../view.js";
import { Icon } from "./icons.js";
import { IconButton, Problem } from "./widgets.js";

/** With `contextId`, the goal follows up on earlier tasks. `children` are more of its fields. */
export function Composer({ session, contextId, label, placeholder, children }) {
  const [goal, setGoal] = useDraft(contextId ?? "goal");
  const [files, setFiles] = useState([]);
  const [text, picker] = [useRef(), useRef()];
  const action = useAction();
  useEffect(() => void (contextId || text.current.focus()), []);

  function submit(event) {
    event.preventDefault();
    const { agent, approve_plan: approve } = Object.fromEntries(new FormData(event.target));
    const options = { ...(agent && { agent }), ...(approve && { approve_plan: true }) };
    action.run(async () => {
      if (!goal.trim()) throw new Error("Say what should be done.");
      checkSize(files, session.max_body_bytes);
      const data = Object.keys(options).length ? [{ data: options }] : [];
      const parts = [{ text: goal }, ...data, ...(await Promise.all(files.map(filePart)))];
      const task = await sendMessage(parts, { contextId });
      setGoal("");
      go("tasks", task.id);
    });
  }
  function pick(event) {
    setFiles([...files, ...event.target.files]);
    event.target.value = "";
  }
  function drop(event) {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    setFiles([...files, ...event.dataTransfer.files]);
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
    <form
      class="composer"
      onSubmit=${submit}
      onDrop=${drop}
      onDragOver=${(event) => event.preventDefault()}
    >
      <textarea
        ref=${text}
        aria-label=${label}
        placeholder=${placeholder}
        rows=${contextId ? 1 : 4}
        dir="auto"
        value=${goal}
        onInput=${(event) => setGoal(event.target.value)}
        onKeyDown=${submitOnEnter}
      />
      ${files.length > 0 && html`<ul class="row wrap">${files.map(attached)}</ul>`}
      <${Problem} text=${action.error} />
      <div class="row wrap">
        <input ref=${picker} type="file" multiple hidden onChange=${pick} />
        <button type="button" onClick=${() => picker.current.click()}>
          <${Icon} name="file" />Attach files
        </button>
        ${children}
        <button class="primary push" disabled=${action.busy}>Run</button>
      </div>
    </form>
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
