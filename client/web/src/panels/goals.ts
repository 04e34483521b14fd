// The list of goals, and the options that they share.
import type { Search } from "../api/messages";
import type { Bench } from "../model/bench";
import type { Goal } from "../model/goal";
import { likelyTips } from "../model/guesses";
import type { RigLink } from "../model/rig";
import { byId, type Refresh } from "../page/dom";
import { choiceField, type Field, row } from "./fields";
import { goalCard } from "./goal-card";

const SEARCHES: [Search, string][] = [
  ["DEFAULT", "Default"],
  ["NEAREST", "Nearest solution"],
  ["LOCAL", "Local: never flip"],
  ["ANY", "Any solution"],
];

export function goalsPanel(bench: Bench): Refresh {
  const list = byId("goals");
  const add = byId("add-goal") as HTMLButtonElement;
  const tips = likelyTips(bench.rig);
  // Links that the same joint moves last are one rigid piece, which wants only one goal.
  const pieceOf = (link: RigLink): unknown => bench.rig.chain(link, 1)[0];
  const nextTip = (): RigLink | undefined =>
    tips.find((link) => !bench.goals.some(({ tip }) => pieceOf(tip) === pieceOf(link)));
  let cards = new Map<Goal, Field>();
  const search = choiceField(
    "Search",
    SEARCHES,
    () => bench.search,
    (chosen) => {
      bench.edit(() => (bench.search = chosen));
    },
  );
  list.replaceChildren();
  byId("options").replaceChildren(row("Search", search.element));
  add.onclick = () => {
    const tip = nextTip();
    if (tip) bench.addGoal(tip);
  };

  return () => {
    const { goals } = bench;
    add.disabled = !nextTip();
    if (goals.length !== cards.size || goals.some((goal) => !cards.has(goal))) {
      cards = new Map(goals.map((goal) => [goal, cards.get(goal) ?? goalCard(bench, goal)]));
      list.replaceChildren(...Array.from(cards.values(), ({ element }) => element));
    }
    for (const field of [search, ...cards.values()]) field.refresh();
  };
}
