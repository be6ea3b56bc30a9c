// How a run's review ended, and what its answer cites, as the Python client reads them.
import { fieldOf } from "./parts.js";

/** `{outcome, text}`, or null while the run goes on or if no reviewer saw it. */
export function endingOf(run) {
  const verdict = run.ended && run.artifact("review")?.parts[0]?.data;
  if (!verdict) return null;
  const { decision, reason, checks = [], not_found } = verdict;
  if (not_found) {
    return { outcome: "not-found", text: "Not found: the documents do not hold the answer." };
  }
  const doubts = checks.filter((check) => check.outcome !== "passed");
  if (decision === "approve" && checks.length > 0 && doubts.length === 0) {
    return { outcome: "checked", text: "Checked: every check passed." };
  }
  const details = new Set(doubts.map((check) => check.detail || check.name));
  const doubt = [...details].join(" ") || "The reviewer approved it, and reported no checks.";
  const why = decision === "approve" ? doubt : reason || "no reason was given.";
  return { outcome: "not-verified", text: `Not verified: ${why}` };
}

/** A line for each passage that the answer cites. */
export function citationsOf(run) {
  const calls = fieldOf(run.artifact("evidence")?.parts, "evidence");
  const lines = (Array.isArray(calls) ? calls : [])
    .filter((call) => call?.tool === "cite" && !call.failed)
    .map(({ result, arguments: given }) => {
      const source = String(result).split("\n")[0].replace(/^\[|\]$/g, "");
      return `${source}: “${given?.quotation ?? ""}”`;
    });
  return [...new Set(lines)];
}
