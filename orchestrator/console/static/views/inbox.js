// All that waits for one person: their roles' approvals, and their own tasks' questions.
import { ago, counted } from "../model/format.js";
import { api } from "../network/session.js";
import { address } from "../routes.js";
import { html, useEffect, useEvent, useNow, useRef, useState, useTitle } from "../view.js";
import { Notice, useNotice } from "./notice.js";
import { Question } from "./question.js";
import { usePolled } from "./watching.js";
import { Empty, Facts, Heading, Loading, Problem } from "./widgets.js";

const SHOWN = 50;
const POLL_SECONDS = 5;
const SHIFT_MILLISECONDS = 600;
const NO_APPROVALS = { approvals: [], total: 0 };

/** As `usePolled`, with the `count` to show in the frame. */
export function useInbox({ tasks, roles }) {
  async function read(signal) {
    const both = await Promise.all([
      api(`me/questions?limit=${SHOWN}`, { signal }),
      roles.length ? api(`approvals?limit=${SHOWN}`, { signal }) : NO_APPROVALS,
    ]);
    return Object.assign({}, ...both);
  }
  const polled = usePolled(tasks.mayRead && read, [tasks], POLL_SECONDS);
  useEvent(tasks, "moved", polled.reload);
  const { questions = [], more = false, total = 0 } = polled.found ?? {};
  const count = questions.length + total;
  return { ...polled, count: count ? `${count}${more ? "+" : ""}` : "" };
}

const keyOf = ({ task, question }) => `${task} ${question.id ?? question}`;

function outcomeOf({ approve, revise }) {
  if (revise) return "Sent back for changes.";
  if (approve === undefined) return "Answered.";
  return approve ? "Approved." : "Denied.";
}

/** Whether `keys` have just moved, so that a click may be meant for what was there before. */
function useShifted(keys) {
  const before = useRef([]);
  const [shifted, setShifted] = useState(false);
  useEffect(() => {
    setShifted(before.current.some((key, at) => key !== keys[at]));
    before.current = keys;
    const timer = setTimeout(() => setShifted(false), SHIFT_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [keys.join()]);
  return shifted;
}

export function InboxPage({ session: { tasks }, inbox: { found, error, reload, count } }) {
  const [notice, say] = useNotice();
  const now = useNow(true, 30_000);
  const { approvals = [], total = 0, questions = [], more } = found ?? {};
  const shifted = useShifted([...approvals, ...questions].map(keyOf));
  useTitle("Inbox");
  if (!tasks.mayRead) {
    return html`<${Empty} title="You have no inbox">That needs the scope tasks:read.<//>`;
  }

  const sending = (deliver) => async (reply) => {
    try {
      await deliver(reply);
      say(outcomeOf(reply));
    } catch (refusal) {
      // Someone else came first, so the question is about to leave the page with its error.
      if (![404, 409].includes(refusal.status)) throw refusal;
      say(refusal.message, "asking");
    }
    reload();
  };
  const since = (time) => ago(Date.parse(time) / 1000, now);
  function approval({ task, question: id, text, role, asked_by, asked_at, expires }) {
    const path = `approvals/${encodeURIComponent(task)}/${encodeURIComponent(id)}`;
    const send = sending(({ approve, text }) => api(path, { body: { approve, text } }));
    const question = { id, text, expires, kind: "approval", approver: role };
    return html`
      <${Question} key=${path} taskId=${task} question=${question} send=${send} mayDecide>
        <${Facts} items=${[`Asked by ${asked_by}`, `for ${role}`, since(asked_at)]} />
      <//>
    `;
  }
  function own({ task, title, updated_at, question }) {
    const link = html`
      <a class="clip" href=${address("tasks", task)}>${title || "Untitled task"}</a>
    `;
    const send = sending((reply) => tasks.answer(task, reply));
    return html`
      <${Question}
        key=${keyOf({ task, question })}
        taskId=${task}
        question=${question}
        send=${send}
      >
        <p class="row source">${link}<span class="muted">· ${since(updated_at)}</span></p>
      <//>
    `;
  }
  const unlisted = total - approvals.length;
  const group = (title, items, rest) =>
    items.length > 0 &&
    html`
      <section class="stack" aria-label=${title}>
        <h2 class="muted">${title}</h2>
        ${items} ${rest && html`<p class="muted">${rest}</p>`}
      </section>
    `;
  return html`
    <div class="page narrow inbox ${shifted ? "shifted" : ""}">
      <${Heading} title="Inbox">What waits for you, the oldest first.<//>
      <${Notice} notice=${notice} />
      <${Problem} text=${error} />
      ${!found && !error && html`<${Loading} />`}
      ${group(
        "For your roles",
        approvals.map(approval),
        unlisted > 0 && `${counted(unlisted, "later approval")} will follow these.`,
      )}
      ${group("From your tasks", questions.map(own), more && "Later questions will follow these.")}
      ${
        found &&
        !count &&
        html`
        <${Empty} icon="inbox" title="Nothing waits for you">
          Your tasks' questions and your roles' approvals come here.
        <//>
      `
      }
    </div>
  `;
}
