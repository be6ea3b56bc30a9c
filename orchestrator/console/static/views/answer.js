// A turn's answer: as it is written, and then with what it cites and how its review ended.
import { around, citationsOf, endingOf } from "../model/ending.js";
import { isDraft } from "../model/run.js";
import { html, useMemo } from "../view.js";
import { Contents } from "./content.js";
import { Icon } from "./icons.js";
import { Badge } from "./widgets.js";

const GLIMPSE_PARTS = 60;
const GLIMPSE_CHARACTERS = 240;

/** All of a `forwarded` task's artifacts are its agent's, which cannot vouch for itself. */
export function Answer({ run, forwarded }) {
  // The last step gives the answer, which is attached only after any review.
  const last = !run.ended && run.artifact(run.plan.at(-1)?.id ?? "answer");
  const answer = run.ended ? run.artifact("answer") : last;
  const others = run.task.artifacts.filter((each) => isDraft(each) && each !== last);
  const ending = forwarded ? null : endingOf(run);
  let name = run.state === "completed" ? "Answer" : "Best attempt";
  if (!run.ended) name = "Draft";
  const shown = answer && (run.ended || answer.parts.some((part) => part.text !== ""));
  return html`
    ${others.map((each) => html`<${Glimpse} key=${each.artifactId} draft=${each} />`)}
    ${
      shown &&
      html`
      <section class="answer stack" aria-label=${name}>
        ${name !== "Answer" && html`<h2>${name}</h2>`}
        <${Contents} parts=${answer.parts} growing=${isDraft(answer)} />
        ${run.ended && ending?.outcome !== "not-found" && html`<${Citations} run=${run} />`}
      </section>
    `
    }
    ${
      ending &&
      html`
      <p class="outcome" role="note" aria-label="Outcome of the review">
        <${Badge} state=${ending.outcome} /> <span class="text muted">${ending.reason}</span>
      </p>
    `
    }
  `;
}

/** The latest words of a step whose output is for another step. */
function Glimpse({ draft: { artifactId, parts } }) {
  const text = parts
    .slice(-GLIMPSE_PARTS)
    .map((part) => part.text)
    .join("");
  const cut = parts.length > GLIMPSE_PARTS || text.length > GLIMPSE_CHARACTERS;
  return (
    text &&
    html`
    <section class="glimpse" aria-label="Step ${artifactId} is writing">
      <strong>${artifactId}</strong> ${cut && "…"}${text.slice(-GLIMPSE_CHARACTERS)}
    </section>
  `
  );
}

function Citations({ run }) {
  const items = useMemo(() => citationsOf(run).map(citation), [run]);
  return items.length > 0 && html`<ol class="citations" aria-label="Citations">${items}</ol>`;
}

function citation(cited, index) {
  const [before, quoted, after] = around(cited);
  return html`
    <li>
      <details>
        <summary>
          <span class="number">${index + 1}</span>
          <span class="clamp"><strong>${cited.source}</strong> “${cited.quotation}”</span>
          <${Icon} name="chevron" />
        </summary>
        <blockquote class="text" dir="auto" tabindex="0">
          ${before}${quoted && html`<mark>${quoted}</mark>`}${after}
        </blockquote>
      </details>
    </li>
  `;
}
