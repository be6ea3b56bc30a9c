// A question that waits for a person, in a conversation or in a list of them.
import { api } from "../network/session.js";
import { html, submitOnEnter, useAction, useDraft, useRef, useState } from "../view.js";
import { Data, Text } from "./content.js";
import { Icon } from "./icons.js";
import { usePolled } from "./watching.js";
import { Facts, Loading, Problem, WebLink } from "./widgets.js";

const HEADINGS = { approval: "Approval needed", auth: "Sign-in needed", input: "Question" };
const HINTS = {
  input: "Your answer",
  plan: "What to change, or why not",
  approval: "A reason, if you deny it",
  auth: "A code, if it gave you one",
};

/**
 * `send` takes the reply, `{question, text, approve, revise, data}`, and returns a promise.
 * An approval that is a role's has buttons only with `mayDecide`. `children` go under the heading.
 */
export function Question({ taskId, question, send, mayDecide = !question.approver, children }) {
  const { kind = "input", step, approver, expires, data = [] } = question;
  const [asData, setAsData] = useState(false);
  const heading = mayDecide ? HEADINGS[kind] : `Waiting for ${approver} to approve`;
  const links = kind === "auth" ? (question.text.match(/https?:\/\/[^\s<>"]*[\w/=]/g) ?? []) : [];
  // A step's question is an agent's, whose data need not agree with its text.
  const plan = kind === "approval" && !step && data[0]?.plan;
  const limit = kind === "approval" ? Infinity : undefined;
  const deadline = expires && new Date(expires).toLocaleString();
  const details = html`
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
  `;
  return html`
    <form class="question stack" aria-label=${heading}>
      <h2 class="row">
        <${Icon} name="asking" />${heading}${step && html`<small>from step ${step}</small>`}
      </h2>
      ${children}
      ${
        Array.isArray(plan?.steps)
          ? html`<${Proposal} plan=${plan} />`
          : html`<${Text} text=${question.text} limit=${limit} />`
      }
      ${links.map((url) => html`<p class="text"><${WebLink} url=${url} /></p>`)}
      ${data.length > 0 && !plan && details}
      ${deadline && html`<small>It counts as denied after ${deadline}.</small>`}
      ${mayDecide && html`<${Reply} ...${{ taskId, question, kind, asData, send }} />`}
    </form>
  `;
}

/** An outside agent's question, which the network has read from that agent's own message. */
export function OutsideQuestion({ taskId, text, send }) {
  const path = `me/questions?task=${encodeURIComponent(taskId)}`;
  const { found, error } = usePolled((signal) => api(path, { signal }), [path]);
  if (!found) return error ? html`<${Problem} text=${error} />` : html`<${Loading} />`;
  return found.questions.map(({ question: read }) => {
    const question = { ...read, text: read.text || text };
    return html`<${Question} taskId=${taskId} question=${question} send=${send} />`;
  });
}

/** All of a plan: each step's whole input, and every other field that is set. */
function Proposal({ plan: { steps, ...whole } }) {
  const spelt = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const facts = (fields) =>
    Object.entries(fields).map(([name, value]) => `${name}: ${spelt(value)}`);
  const item = ({ id, agent, needs = [], input, ...rest }) => html`
    <li>
      <div class="row wrap">
        <strong>${id}</strong>
        <${Facts} items=${[agent, needs.length && `after ${needs.join(", ")}`, ...facts(rest)]} />
      </div>
      <p class="text" dir="auto">${input}</p>
    </li>
  `;
  return html`
    <p class="text">Approve this plan?</p>
    <ol class="proposal">${steps.map(item)}</ol>
    ${facts(whole).length > 0 && html`<${Facts} items=${facts(whole)} />`}
  `;
}

function Reply({ taskId, question: { id, revisable }, kind, asData, send }) {
  const [text, setText] = useDraft(`${taskId} ${id}`);
  const box = useRef();
  const action = useAction();
  const reply = (fields) => (event) => {
    event.preventDefault();
    action.run(async () => {
      await send({ question: id, ...fields() });
      setText("");
    });
  };
  function written(complaint) {
    if (text.trim()) return text;
    box.current.focus();
    throw new Error(complaint);
  }
  const choice = (label, fields, more = { type: "button" }) => html`
    <button disabled=${action.busy} onClick=${reply(fields)} ...${more}>${label}</button>
  `;
  const answer = () => {
    if (kind === "auth") return { text: text.trim() ? text : "Done." };
    const words = written("Type an answer first.");
    return asData ? { data: parse(words) } : { text: words };
  };
  const changes = () => ({
    approve: false,
    revise: true,
    text: written("Say what should change."),
  });
  // No key approves: only a button of the type "submit" is pressed by one.
  const choices =
    kind === "approval"
      ? [
          choice("Deny", () => ({ approve: false, text })),
          revisable && choice("Ask for changes", changes),
          choice("Approve", () => ({ approve: true, text }), { type: "button", class: "primary" }),
        ]
      : choice(kind === "auth" ? "Continue" : "Answer", answer, { class: "primary" });
  return html`
    <${Problem} text=${action.error} />
    <div class="row wrap reply">
      <textarea
        ref=${box}
        aria-label="Your reply"
        placeholder=${HINTS[revisable ? "plan" : kind]}
        rows="1"
        dir="auto"
        value=${text}
        onInput=${(event) => setText(event.target.value)}
        onKeyDown=${submitOnEnter}
      />
      <div class="row wrap end">${choices}</div>
    </div>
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
