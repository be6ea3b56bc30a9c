import { sendMessage } from "../network/a2a.js";
import { html, submitOnEnter, useAction, useDraft, useState } from "../view.js";
import { Data, Text, WebLink } from "./content.js";
import { Icon } from "./icons.js";
import { Problem } from "./widgets.js";

const HEADINGS = { approval: "Approval needed", auth: "Sign-in needed", input: "Question" };
const HINTS = { approval: "A reason, if you deny it", auth: "A code, if it gave you one" };

export function Question({ task, question }) {
  const { id, kind = "input", step, data = [] } = question;
  const [text, setText] = useDraft(`${task.id} ${id}`);
  const [asData, setAsData] = useState(false);
  const action = useAction();

  const reply = (fields) =>
    action.run(async () => {
      await sendMessage([{ data: { question: id, ...fields() } }], { taskId: task.id });
      setText("");
    });
  function submit(event) {
    event.preventDefault();
    // No key approves: that takes its own button.
    if (kind !== "approval")
      reply(() => (asData ? { data: parse(text) } : { text: text || "Done." }));
  }
  const decide = (approve, label, look) => html`
    <button
      type="button"
      class=${look}
      disabled=${action.busy}
      onClick=${() => reply(() => ({ approve, text }))}
    >
      ${label}
    </button>
  `;
  const decisions = [decide(false, "Deny"), decide(true, "Approve", "primary")];
  const links = kind === "auth" ? (question.text.match(/https?:\/\/[^\s<>"]*[\w/=]/g) ?? []) : [];
  return html`
    <form class="question stack" aria-label=${HEADINGS[kind]} onSubmit=${submit}>
      <h2 class="row">
        <${Icon} name="asking" />${HEADINGS[kind]}
        ${step && html`<small class="clip">from step ${step}</small>`}
      </h2>
      <${Text} text=${question.text} />
      ${links.map((url) => html`<p class="text"><${WebLink} url=${url} /></p>`)}
      ${
        data.length > 0 &&
        html`
        <details>
          <summary>Details</summary>
          <div class="stack">
            ${data.map((each) => html`<${Data} data=${each} />`)}
            ${
              kind === "input" &&
              html`
              <label class="row">
                <input type="checkbox" onChange=${(event) => setAsData(event.target.checked)} />
                My answer is JSON
              </label>
            `
            }
          </div>
        </details>
      `
      }
      <${Problem} text=${action.error} />
      <div class="row wrap reply">
        <textarea
          aria-label="Your reply"
          placeholder=${HINTS[kind] ?? "Your answer"}
          rows="1"
          dir="auto"
          required=${kind === "input"}
          value=${text}
          onInput=${(event) => setText(event.target.value)}
          onKeyDown=${submitOnEnter}
        />
        ${
          kind === "approval"
            ? html`<div class="row">${decisions}</div>`
            : html`
              <button class="primary" disabled=${action.busy}>
                ${kind === "auth" ? "Continue" : "Answer"}
              </button>
            `
        }
      </div>
    </form>
  `;
}

function parse(text) {
  try {
    return JSON.parse(text, (_, value) => {
      if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
        throw new Error("a number is too large to send exactly. Put it in quotes");
      }
      return value;
    });
  } catch (error) {
    throw new Error(`That cannot be sent as JSON: ${error.message}.`);
  }
}
