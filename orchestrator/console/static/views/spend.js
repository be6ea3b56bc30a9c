// What the network has used, by day, caller and agent.
import { ceiling, lastDays, MEASURES, NAMED, ranked, stacked } from "../model/usage.js";
import { api, request } from "../network/session.js";
import { html, useAction, useState, useTitle } from "../view.js";
import { save } from "./content.js";
import { usePolled } from "./watching.js";
import { Choice, Empty, IconButton, Loading, Panel, Problem } from "./widgets.js";

const PERIODS = { 7: "7 days", 30: "30 days", 90: "90 days" };
const GROUPS = { caller: "Caller", agent: "Agent" };
const SHOWN_NAMES = 8;

const usagePath = (by, days) => `usage?by=day,${by}&since=${days[0]}&until=${days.at(-1)}`;

const dayLabel = (day) =>
  new Date(day).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

export function Spend() {
  const [period, setPeriod] = useState("30");
  const [group, setGroup] = useState("caller");
  const [chosen, setChosen] = useState();
  const saving = useAction();
  useTitle("Spend");
  async function read(signal) {
    const days = lastDays(Number(period), Date.now());
    const report = (by) => api(usagePath(by, days), { signal });
    const [callers, agents] = await Promise.all([report("caller"), report("agent")]);
    return { days, total: callers.total, caller: callers.usage, agent: agents.usage };
  }
  const { found, error, reload } = usePolled(read, [period]);
  if (!found) return error ? html`<${Problem} text=${error} />` : html`<${Loading} />`;

  const { days, total } = found;
  // A local model has no price, and some agents report no tokens either.
  const measure = chosen ?? Object.keys(MEASURES).find((name) => total[name] > 0) ?? "cost";
  const download = () =>
    saving.run(async () => {
      const reply = await request(`api/${usagePath("caller,agent", days)}&format=csv`);
      save(`usage-${days[0]}-to-${days.at(-1)}.csv`, await reply.blob());
    });
  const tile = ([name, { label, full }]) => html`
    <button type="button" aria-pressed=${name === measure} onClick=${() => setChosen(name)}>
      <span class="muted">${label}</span> <strong>${full(total[name])}</strong>
      ${
        name === "runs" &&
        total.failed > 0 &&
        html` <small>${full(total.failed)} failed or denied</small>`
      }
    </button>
  `;
  const grouping = html`<${Choice} label="Split by" of=${GROUPS} value=${group} set=${setGroup} />`;
  const charts = html`
    <${Panel} title="${MEASURES[measure].label} by day" aside=${grouping}>
      <${Days} rows=${found[group]} days=${days} measure=${measure} />
    <//>
    <div class="halves">
      ${Object.keys(GROUPS).map(
        (by) => html`<${Ranking} by=${by} rows=${found[by]} measure=${measure} />`,
      )}
    </div>
    <small>
      Days are in UTC. Tokens and cost are what the agents report. A run counts for each agent that
      it called.
    </small>
  `;
  const nothing = html`<${Empty} icon="chart" title="Nothing was run">Try a longer period.<//>`;
  return html`
    <div class="row">
      <${Choice} label="Period" of=${PERIODS} value=${period} set=${setPeriod} />
      <span class="push" />
      <${IconButton} icon="download" label="Download as CSV" onClick=${download} />
      <${IconButton} icon="retry" label="Refresh" onClick=${reload} />
    </div>
    <${Problem} text=${error || saving.error} />
    <div class="tiles" role="group" aria-label="Measure">${Object.entries(MEASURES).map(tile)}</div>
    ${total.runs > 0 ? charts : nothing}
  `;
}

/** The legend gives the period's amounts, or those of the day that is pointed at. */
function Days({ rows, days, measure }) {
  const [pointed, setPointed] = useState();
  const { full, brief } = MEASURES[measure];
  const ranking = ranked(rows, measure);
  const columns = stacked(rows, measure, days, ranking);
  const top = ceiling(Math.max(...columns.map(({ sum }) => sum)));
  const names = ranking.slice(0, NAMED + 1).map(({ name }, at) => (at < NAMED ? name : "Others"));

  const read = columns[pointed] ? [columns[pointed]] : columns;
  const amounts = names.map((_, at) => read.reduce((sum, each) => sum + each.amounts[at], 0));
  const total = read.reduce((sum, each) => sum + each.sum, 0);
  const when = [...new Set([read[0].day, read.at(-1).day])].map(dayLabel).join(" to ");
  function move(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) setPointed(((pointed ?? days.length) + step + days.length) % days.length);
  }
  const part = (amount, at) =>
    amount > 0 && html`<i class="series-${at}" style=${{ height: `${(100 * amount) / top}%` }} />`;
  const column = ({ day, amounts, sum }, at) => html`
    <div
      class=${at === pointed ? "pointed" : ""}
      role="img"
      aria-label="${dayLabel(day)}: ${full(sum)}"
      onPointerEnter=${() => setPointed(at)}
    >
      ${amounts.map(part)}
    </div>
  `;
  const entry = (name, at) => html`
    <li class="row">
      <i class="series-${at}" /><span class="clip">${name}</span>
      <span class="muted">${full(amounts[at])}</span>
    </li>
  `;
  const marks = [days[0], days[days.length >> 1], days.at(-1)].map(dayLabel);
  return html`
    <div class="body chart">
      <div class="scale" aria-hidden="true">
        ${[top, top / 2, 0].map((each) => html`<small>${brief(each)}</small>`)}
      </div>
      <div
        class="columns"
        role="group"
        aria-label="Days. The arrow keys choose one."
        tabindex="0"
        onKeyDown=${move}
        onBlur=${() => setPointed()}
        onMouseLeave=${() => setPointed()}
      >
        ${columns.map(column)}
      </div>
      <div class="dates" aria-hidden="true">
        ${marks.map((each) => html`<small>${each}</small>`)}
      </div>
      <ul class="legend" aria-label="Legend" aria-live="polite">
        <li><strong>${when}</strong> <span class="muted">${full(total)}</span></li>
        ${names.map(entry)}
      </ul>
    </div>
  `;
}

function Ranking({ by, rows, measure }) {
  const [all, setAll] = useState(false);
  const ranking = ranked(rows, measure);
  const shown = all ? ranking : ranking.slice(0, SHOWN_NAMES);
  const line = ({ key, name, amount }) => html`
    <li key=${key}>
      <span class="clip" title=${name}>${name}</span>
      <span class="share"><i style=${{ width: `${(100 * amount) / ranking[0].amount}%` }} /></span>
      <span class="number">${MEASURES[measure].full(amount)}</span>
    </li>
  `;
  const toggle = html`
    <button type="button" class="plain" onClick=${() => setAll(!all)}>
      ${all ? "Show fewer" : `Show all ${ranking.length}`}
    </button>
  `;
  return html`
    <${Panel} title="By ${by}" aside=${ranking.length > SHOWN_NAMES && toggle}>
      ${
        ranking.length
          ? html`<ol class="body ranking">${shown.map(line)}</ol>`
          : html`<p class="body muted">None was reported.</p>`
      }
    <//>
  `;
}
