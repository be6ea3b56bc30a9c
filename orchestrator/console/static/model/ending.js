// How a run's review ended, and what its answer cites, as the Python client reads them.
import { fieldOf } from "./parts.js";

/** `{outcome, reason}`, or null while the run goes on or if no reviewer saw it. */
export function endingOf(run) {
  const verdict = run.ended && run.artifact("review")?.parts[0]?.data;
  if (!verdict?.decision) return null;
  const { decision, reason, checks = [], not_found } = verdict;
  if (not_found) return { outcome: "not-found", reason: "The documents do not hold the answer." };
  const doubts = checks.filter((check) => check.outcome !== "passed");
  if (decision === "approve" && checks.length > 0 && doubts.length === 0) {
    return { outcome: "checked", reason: "Every check passed." };
  }
  const details = new Set(doubts.map((check) => check.detail || check.name));
  const doubt = [...details].join(" ") || "The reviewer approved it, and reported no checks.";
  const why = decision === "approve" ? doubt : reason || "No reason was given.";
  return { outcome: "not-verified", reason: why };
}

/** What the answer cites, each as `{source, quotation, passage}`. */
export function citationsOf(run) {
  const calls = fieldOf(run.artifact("evidence")?.parts, "evidence");
  const found = (Array.isArray(calls) ? calls : [])
    .filter((call) => call?.tool === "cite" && !call.failed)
    .map(({ result, arguments: given }) => {
      const [label, ...lines] = String(result).split("\n");
      const [source, quotation] = [label.replace(/^\[|\]$/g, ""), String(given?.quotation ?? "")];
      return [`${source}\n${quotation}`, { source, quotation, passage: lines.join("\n") }];
    });
  return [...new Map(found).values()];
}

// What copying a quotation may change: spacing, quotation marks and dashes.
const LOOSE = /[\s"'`*\p{Pi}\p{Pf}\p{Pd}]/u;

/** A passage as what is before its quotation, the quotation, and what is after it. */
export function around({ passage, quotation }) {
  const kept = (text) => [...text.matchAll(/./gsu)].filter(([each]) => !LOOSE.test(each));
  // Each character stays one unit long, so that a place in this text is a place in the list.
  const joined = (characters) => characters.map(([each]) => each.toLowerCase().at(-1)).join("");
  const [held, wanted] = [kept(passage), joined(kept(quotation)).replace(/[.,;:]+$/, "")];
  const at = wanted ? joined(held).indexOf(wanted) : -1;
  if (at < 0) return [passage, "", ""];
  const last = held[at + wanted.length - 1];
  const [from, to] = [held[at].index, last.index + last[0].length];
  return [passage.slice(0, from), passage.slice(from, to), passage.slice(to)];
}
