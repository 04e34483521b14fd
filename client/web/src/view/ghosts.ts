// The solutions that are not shown, as faint lines.
import { BufferGeometry, LineBasicMaterial, LineSegments } from "three";
import type { Answer } from "../model/answer";
import type { Bench } from "../model/bench";
import type { RigLink } from "../model/rig";
import { colourOf } from "../page/palette";

export class Ghosts extends LineSegments {
  /** Of each line in turn. */
  private readonly ends: RigLink[];
  private drawn?: Answer;

  constructor(
    private readonly bench: Bench,
    body: RigLink[],
  ) {
    const look = { color: colourOf("chain"), transparent: true, opacity: 0.4 };
    super(new BufferGeometry(), new LineBasicMaterial(look));
    const links = new Set(body);
    this.ends = body.flatMap((link) =>
      link.parent && links.has(link.parent) ? [link.parent, link] : [],
    );
  }

  update(): void {
    const { answer } = this.bench;
    this.visible = answer.outcomes.length > 1;
    if (!this.visible || answer === this.drawn) return;
    this.drawn = answer;
    this.geometry.dispose();
    this.geometry = new BufferGeometry().setFromPoints(
      answer.outcomes.flatMap(({ posture }) => this.ends.map((link) => posture.of(link).position)),
    );
  }
}
