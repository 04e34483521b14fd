// One goal over the 3D view: its handles, its pole, and the gap by which it is missed.
// It is SVG, so that it stays sharp, is never hidden by the rig, and can take the keyboard's focus.
import { Vector2, Vector3 } from "three";
import type { Bench } from "../model/bench";
import { type Goal, hasPosition, hasRotation } from "../model/goal";
import { setText, svg } from "../page/dom";
import { isMissed } from "../page/words";
import type { Camera } from "./camera";
import { type Drag, dragAlong, dragAround, dragFreely } from "./drag";

const ARROW_PIXELS = 88;
const RING_PIXELS = 52;
const RING_STEPS = 64;
const KEY_PIXELS = 4;
const AXES = { x: new Vector3(1, 0, 0), y: new Vector3(0, 1, 0), z: new Vector3(0, 0, 1) };
const KEYS = new Map([
  ["ArrowLeft", new Vector2(-1, 0)],
  ["ArrowRight", new Vector2(1, 0)],
  ["ArrowUp", new Vector2(0, -1)],
  ["ArrowDown", new Vector2(0, 1)],
]);

function pathThrough(points: Vector2[]): string {
  return points.map(({ x, y }, i) => `${i ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`).join("");
}

function show(element: Element, isShown: boolean): void {
  element.classList.toggle("absent", !isShown);
}

/** A thin line, with a wide and unseen one to take the pointer. */
function stroke(className: string, label: string): SVGGElement {
  const parts = ["reach", "ink"].map((part) => svg("path", { class: part }));
  return svg("g", { class: `handle ${className}`, "aria-label": label }, ...parts);
}

function trace(handle: Element, path: string): void {
  for (const part of handle.children) part.setAttribute("d", path);
}

export class Marker {
  readonly element = svg("g", { class: "marker" });
  private readonly gap = svg("path", { class: "gap" });
  private readonly tether = svg("path", { class: "tether" });
  private readonly label = svg("text", { "text-anchor": "middle" });
  private readonly knob = svg(
    "g",
    { class: "handle knob", tabindex: "0", "aria-label": "Move the goal" },
    svg("circle", { class: "reach", r: "15" }),
    svg("circle", { class: "ink", r: "7" }),
  );
  private readonly pole = svg(
    "g",
    { class: "handle pole", tabindex: "0", "aria-label": "Move the pole" },
    svg("circle", { class: "reach", r: "14" }),
    svg("path", { class: "ink", d: "M0 -8L8 0L0 8L-8 0Z" }),
  );
  private readonly axes = Object.entries(AXES).map(([name, axis]) => ({
    axis,
    arrow: stroke(`arrow ${name}`, `Move along ${name.toUpperCase()}`),
    ring: stroke(`ring ${name}`, `Turn about ${name.toUpperCase()}`),
  }));

  constructor(
    private readonly bench: Bench,
    private readonly goal: Goal,
    private readonly camera: Camera,
  ) {
    const { axes } = this;
    this.element.append(this.tether, this.gap, ...axes.map(({ ring }) => ring));
    this.element.append(...axes.map(({ arrow }) => arrow), this.pole, this.label, this.knob);
    this.attach(this.knob, () =>
      hasPosition(goal) ? dragFreely(camera, goal.position) : undefined,
    );
    this.attach(this.pole, () => goal.pole && dragFreely(camera, goal.pole.position));
    for (const { axis, arrow, ring } of axes) {
      this.attach(arrow, () => dragAlong(camera, goal.position, axis));
      this.attach(ring, (pointer) => {
        const away = (point: Vector3): number => camera.toScreen(point).distanceTo(pointer);
        const grip = this.ringAbout(axis).reduce((a, b) => (away(b) < away(a) ? b : a));
        const about = axis.clone().applyQuaternion(goal.rotation);
        return dragAround(camera, goal.rotation, about, this.centre, grip);
      });
    }
  }

  update(): void {
    const { bench, goal, camera, centre } = this;
    const isSelected = bench.selected === goal;
    const isInView = (point: Vector3): boolean => camera.depthOf(point) > camera.lens.near;
    const line = (...points: Vector3[]): string =>
      pathThrough(points.filter(isInView).map((point) => camera.toScreen(point)));
    const put = (element: Element, point: Vector3): void => {
      const { x, y } = camera.toScreen(point);
      element.setAttribute("transform", `translate(${x.toFixed(1)} ${y.toFixed(1)})`);
    };

    const missed = isMissed(bench.resultOf(goal));
    show(this.element, isInView(centre));
    this.element.classList.toggle("missed", missed);
    this.element.classList.toggle("selected", isSelected);
    put(this.knob, centre);
    put(this.label, centre);
    this.label.setAttribute("y", String(isSelected && hasRotation(goal) ? RING_PIXELS + 18 : 32));
    setText(this.label, goal.tip.name);
    show(this.gap, missed || goal.kind === "LOOK_AT");
    this.gap.setAttribute("d", line(bench.posture.of(goal.tip).position, centre));

    show(this.pole, goal.pole !== undefined && isInView(goal.pole.position));
    show(this.tether, goal.pole !== undefined);
    if (goal.pole) {
      const [shoulder, , wrist] = bench.limbOf(goal);
      put(this.pole, goal.pole.position);
      this.tether.setAttribute("d", line(shoulder, goal.pole.position, wrist, shoulder));
    }

    for (const { axis, arrow, ring } of this.axes) {
      show(arrow, isSelected && hasPosition(goal));
      show(ring, isSelected && hasRotation(goal));
      trace(arrow, this.arrowAlong(axis));
      trace(ring, line(...this.ringAbout(axis)));
    }
  }

  private get centre(): Vector3 {
    const { goal } = this;
    return hasPosition(goal) ? goal.position : this.bench.posture.of(goal.tip).position;
  }

  private arrowAlong(axis: Vector3): string {
    const { camera, centre } = this;
    const at = (pixels: number): Vector2 =>
      camera.toScreen(centre.clone().addScaledVector(axis, pixels * camera.pixelAt(centre)));
    const [tail, head] = [at(18), at(ARROW_PIXELS)];
    const barb = (angle: number): Vector2 =>
      tail.clone().sub(head).setLength(8).add(head).rotateAround(head, angle);
    return pathThrough([tail, head]) + pathThrough([barb(0.5), head, barb(-0.5)]);
  }

  /** The part of the ring about one of the goal's own axes that faces the camera. */
  private ringAbout(axis: Vector3): Vector3[] {
    const { camera, centre } = this;
    const about = axis.clone().applyQuaternion(this.goal.rotation);
    const toEye = camera.lens.position.clone().sub(centre).normalize();
    const spoke = toEye.clone().addScalar(1e-6).projectOnPlane(about);
    spoke.setLength(RING_PIXELS * camera.pixelAt(centre));
    const arc = Math.PI * (1 + toEye.dot(about) ** 8); // whole, when seen face on
    return Array.from({ length: RING_STEPS + 1 }, (_, i) =>
      spoke
        .clone()
        .applyAxisAngle(about, arc * (i / RING_STEPS - 0.5))
        .add(centre),
    );
  }

  private attach(handle: SVGElement, begin: (pointer: Vector2) => Drag | undefined): void {
    const { bench } = this;
    const pointerOf = (event: PointerEvent): Vector2 => {
      const { left = 0, top = 0 } = handle.ownerSVGElement?.getBoundingClientRect() ?? {};
      return new Vector2(event.clientX - left, event.clientY - top);
    };
    handle.onpointerdown = (down) => {
      if (down.button !== 0) return;
      down.stopPropagation(); // or the camera would orbit
      bench.select(this.goal);
      const start = pointerOf(down);
      const drag = begin(start);
      handle.setPointerCapture(down.pointerId);
      handle.onpointermove = (move) => {
        if (!handle.hasPointerCapture(move.pointerId)) return;
        bench.edit(() => drag?.(pointerOf(move).sub(start)));
      };
    };
    handle.onkeydown = (event) => {
      const travel = KEYS.get(event.key)?.clone().multiplyScalar(KEY_PIXELS);
      if (!travel) return;
      event.preventDefault();
      bench.edit(() => begin(new Vector2())?.(travel));
    };
  }
}
