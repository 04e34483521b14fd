// Each joint's value within its range, and its hold.
import type { Joint } from "../api/messages";
import type { Bench } from "../model/bench";
import { rotationOf } from "../model/posture";
import { isTurning } from "../model/rig";
import { byId, html, iconButton, type Refresh, setText } from "../page/dom";
import { degrees, plural, threeDigits } from "../page/words";
import { type Field, sliderField } from "./fields";

function rangeOf(joint: Joint): [number, number] {
  const [rest = 0] = joint.rest;
  const reach = isTurning(joint) ? Math.PI : 1;
  const { lower, upper } = joint.limit ?? {};
  return [
    lower ?? Math.min(rest, upper ?? rest) - reach,
    upper ?? Math.max(rest, lower ?? rest) + reach,
  ];
}

/** A ball joint's is its angle from rest. */
function readingOf(joint: Joint, values: number[]): string {
  const [value = 0] = values;
  if (joint.type === "BALL") return degrees(rotationOf(values).angleTo(rotationOf(joint.rest)));
  if (joint.type === "PRISMATIC") return threeDigits(Number(value.toFixed(4)));
  return isTurning(joint) ? degrees(value) : joint.type.toLowerCase();
}

function jointRow(bench: Bench, joint: Joint): Field {
  const { name } = joint;
  const values = (): number[] => bench.held.get(name) ?? bench.posture.valuesOf(joint);
  const hold = iconButton("lock", `Hold ${name}`);
  hold.onclick = () => {
    bench.edit(() => bench.held.delete(name) || bench.held.set(name, values()));
  };
  const reading = html("output");
  const element = html("li", {}, hold, html("span", { title: name }, name), reading);
  const slider =
    joint.rest.length === 1
      ? sliderField(
          name,
          rangeOf(joint),
          () => values()[0] ?? 0,
          (value) => {
            bench.edit(() => bench.held.set(name, [value]));
          },
        )
      : undefined;
  if (slider) element.append(slider.element);

  const refresh = (): void => {
    hold.ariaPressed = String(bench.held.has(name));
    element.classList.toggle("held", bench.held.has(name));
    setText(reading, readingOf(joint, values()));
    slider?.refresh();
  };
  return { element, refresh };
}

export function jointsPanel(bench: Bench): Refresh {
  const rows = new Map(bench.rig.joints.map((joint) => [joint, jointRow(bench, joint)]));
  let listedChain: string | undefined;
  setText(byId("joint-count"), plural(rows.size, "joint"));

  return () => {
    // The selected goal's joints come first.
    const chain = new Set(bench.chainOf(bench.selected));
    const key = JSON.stringify(Array.from(chain, ({ name }) => name));
    if (key !== listedChain) {
      listedChain = key;
      const order = [...new Set([...chain, ...rows.keys()])];
      byId("joints").replaceChildren(...order.flatMap((joint) => rows.get(joint)?.element ?? []));
    }
    const { blocking } = bench;
    for (const [joint, { element, refresh }] of rows) {
      element.classList.toggle("moving", chain.has(joint));
      element.classList.toggle("blocking", blocking.has(joint.name));
      refresh();
    }
  };
}
