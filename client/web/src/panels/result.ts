// The answer's status, and the way through all solutions.
import { messageOf } from "../api/client";
import type { Bench } from "../model/bench";
import { byId, type Refresh, setText } from "../page/dom";
import { duration, isMissed, missOf, plain } from "../page/words";

const STATUSES = new Map([
  ["REACHED", "Reached"],
  ["CLOSEST", "Missed"],
  ["OVER_BUDGET", "Out of time"],
  ["NOT_SOLVED", "Not solved"],
]);

function describe(bench: Bench): { tone: string; status: string; details: string[] } {
  const { solution } = bench.outcome;
  if (bench.error) return { tone: "bad", status: "No answer", details: [messageOf(bench.error)] };
  if (!solution)
    return { tone: "", status: "No goals", details: ["Double-click a link to add one"] };
  const singularity = solution.singularity?.kind ?? "NONE";
  return {
    tone: solution.status === "REACHED" ? "good" : "bad",
    status: STATUSES.get(solution.status) ?? solution.status,
    details: [
      ...new Set((solution.goals ?? []).filter(isMissed).map(missOf)),
      (solution.configuration ?? []).map(plain).join(", "),
      singularity === "NONE"
        ? ""
        : `near a singularity${singularity === "OTHER" ? "" : ` (${plain(singularity)})`}`,
      duration((bench.answer.solvingUs ?? 0) / 1e6),
    ],
  };
}

export function resultPanel(bench: Bench): Refresh {
  const findAll = byId("find-all") as HTMLButtonElement;
  findAll.onclick = () => {
    bench.findAll();
  };
  for (const [id, by] of [
    ["previous", -1],
    ["next", 1],
  ] as const)
    byId(id).onclick = () => {
      bench.step(by);
    };

  return () => {
    const { tone, status, details } = describe(bench);
    byId("result").className = tone;
    setText(byId("status"), status);
    setText(byId("details"), details.filter(Boolean).join(" · "));

    const { found } = bench.answer;
    findAll.disabled = bench.goals.length === 0;
    findAll.hidden = found !== undefined;
    byId("stepper").hidden = !found;
    if (!found) return;
    const total = found.isComplete ? `${found.count}` : `at least ${found.count}`;
    const none = found.isComplete ? "No solution" : "None found";
    setText(byId("place"), found.count > 0 ? `${bench.index + 1} of ${total}` : none);
  };
}
