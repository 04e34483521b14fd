// Draws a rig from its links and joints: a robot as tubes and motors, a skeleton as bones.
import {
  BoxGeometry,
  Color,
  CylinderGeometry,
  Group,
  LatheGeometry,
  type Matrix4,
  SphereGeometry,
  Vector2,
  Vector3,
} from "three";
import type { Joint } from "../api/messages";
import type { Bench } from "../model/bench";
import { isFloating, isTurning, type RigLink } from "../model/rig";
import { colourOf } from "../page/palette";
import { girthsOf } from "./girth";
import { Shapes } from "./shapes";

function lathe(sides: number, ...profile: [number, number][]): LatheGeometry {
  return new LatheGeometry(
    profile.map(([radius, y]) => new Vector2(radius, y)),
    sides,
  );
}

export class Figure extends Group {
  private readonly body: Set<RigLink>;
  private readonly girths: Map<RigLink, number>;
  private readonly rods: Shapes;
  private readonly balls: Shapes;
  private readonly motors: Shapes;
  private readonly slides: Shapes;
  private readonly colours = {
    link: new Color(colourOf("link")),
    chain: new Color(colourOf("chain")),
    free: new Color(colourOf("accent")),
    held: new Color(colourOf("held")),
    blocking: new Color(colourOf("bad")),
    idle: new Color(colourOf("faint")),
  };

  constructor(
    private readonly bench: Bench,
    body: RigLink[],
    size: number,
    flatten: Matrix4,
  ) {
    super();
    const { rig } = bench;
    this.body = new Set(body);
    this.girths = girthsOf(bench.posture, size);
    const capacity = rig.links.reduce((sum, { joints }) => sum + 2 + joints.length, 0);
    const sides = capacity > 1000 ? 8 : 24;
    const rod = rig.isSkeleton
      ? lathe(4, [0, -0.5], [1, -0.32], [0.12, 0.5])
      : new CylinderGeometry(1, 1, 1, sides, 1, true);
    // prettier-ignore
    const motor = lathe(sides, [0, -0.5], [0.8, -0.5], [0.86, -0.5], [1, -0.44], [1, -0.4],
      [1, 0.4], [1, 0.44], [0.86, 0.5], [0.8, 0.5], [0, 0.5]);
    const ball = new SphereGeometry(1, sides, sides / 2).scale(1, 0.5, 1);
    this.rods = new Shapes(rod, capacity, flatten, rig.isSkeleton);
    this.balls = new Shapes(ball, capacity, flatten);
    this.motors = new Shapes(motor, capacity, flatten);
    this.slides = new Shapes(new BoxGeometry(2, 1, 2), capacity, flatten);
    this.add(this.rods, this.balls, this.motors, this.slides);
  }

  girthOf(link: RigLink): number {
    return this.girths.get(link) ?? 0;
  }

  update(): void {
    const { bench, colours } = this;
    const { blocking } = bench;
    const moving = new Set(bench.goals.flatMap((goal) => bench.chainOf(goal)));
    const lit = new Set<RigLink>();
    for (const goal of bench.goals) {
      const top = bench.chainOf(goal)[0]?.link;
      for (let link = goal.tip; top && link.parent && link.name !== top; link = link.parent)
        lit.add(link);
    }

    for (const shapes of [this.rods, this.balls, this.motors, this.slides]) shapes.begin();
    for (const link of this.body) {
      this.drawLink(link, lit.has(link) || lit.size === 0 ? colours.chain : colours.link);
      for (const joint of link.joints) {
        let colour = moving.has(joint) ? colours.free : colours.idle;
        if (bench.held.has(joint.name)) colour = colours.held;
        this.drawJoint(joint, link, blocking.has(joint.name) ? colours.blocking : colour);
      }
    }
  }

  private drawBall(centre: Vector3, radius: number, colour: Color): void {
    this.balls.put(centre, new Vector3(0, 2 * radius, 0), radius, colour);
  }

  private drawLink(link: RigLink, colour: Color): void {
    const { posture, rig } = this.bench;
    const { parent } = link;
    if (!parent || !this.body.has(parent) || isFloating(link)) return;
    const [from, to] = [posture.of(parent).position, posture.of(link).position];
    const span = to.clone().sub(from);
    const middle = from.clone().lerp(to, 0.5);
    if (rig.isSkeleton) {
      // A root bone lies on the ground, and only carries the body.
      const girth = (/root/i.test(parent.name) ? 0.25 : 1.7) * this.girthOf(parent);
      const radius = Math.min(0.16 * span.length(), girth);
      this.rods.put(middle, span, radius, colour);
      return;
    }
    // A fixed end is often only a frame, such as a tool's or a camera's.
    const isFrame = link.joints.length === 0 && link.children.length === 0;
    const share = isFrame ? (parent.children.length > 1 ? 0.3 : 0.7) : 1;
    const radius = share * this.girthOf(link);
    if (span.lengthSq() === 0) return;
    this.rods.put(middle, span, radius, colour);
    this.drawBall(to, radius, colour);
    this.drawBall(from, radius, colour);
  }

  // One that only twists its link is a collar on it, clear of any hinge in the same place.
  private drawMotor(joint: Joint, pivot: Vector3, girth: number, colour: Color): void {
    const [axis, bone] = [this.bench.posture.axisOf(joint), this.bench.posture.boneOf(joint)];
    const isCollar = Math.abs(axis.dot(bone)) > 0.999 * bone.length();
    if (isCollar) {
      const centre = bone.setLength(Math.min(2.4 * girth, 0.6 * bone.length())).add(pivot);
      this.motors.put(centre, axis.setLength(0.7 * girth), 1.16 * girth, colour);
    } else {
      this.motors.put(pivot, axis.setLength(2.7 * girth), 1.32 * girth, colour);
    }
  }

  private drawJoint(joint: Joint, link: RigLink, colour: Color): void {
    const { posture, rig } = this.bench;
    const girth = this.girthOf(link);
    const pivot = posture.pivotOf(joint);
    if (isTurning(joint)) this.drawMotor(joint, pivot, girth, colour);
    else if (joint.type === "PRISMATIC")
      this.slides.put(pivot, posture.axisOf(joint).setLength(3 * girth), 1.2 * girth, colour);
    else this.drawBall(pivot, (rig.isSkeleton ? 0.7 : 1.5) * girth, colour);
  }
}
