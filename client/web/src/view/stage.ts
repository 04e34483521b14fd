// Everything that WebGL draws for one rig.
import { type Box3, DirectionalLight, HemisphereLight, Line, Mesh, Scene, Vector3 } from "three";
import type { BufferGeometry, Camera, Material } from "three";
import type { Bench } from "../model/bench";
import { bodyLinks, type UpAxis } from "../model/guesses";
import type { RigLink } from "../model/rig";
import { Figure } from "./figure";
import { Ghosts } from "./ghosts";
import { Ground } from "./ground";
import { Limits } from "./limits";

export class Stage extends Scene {
  /** The rig's extent, which every length in the view is measured against. */
  readonly size: number;
  readonly ground: Ground;
  readonly body: RigLink[];
  private readonly figure: Figure;
  private readonly limits: Limits;
  private readonly ghosts: Ghosts;
  private readonly lamp = new DirectionalLight(0xffffff, 1.9);

  constructor(
    readonly bench: Bench,
    readonly upAxis: UpAxis,
  ) {
    super();
    this.body = bodyLinks(bench.rig);
    const bounds = this.bounds();
    this.size = bounds.getSize(new Vector3()).length() || 1;

    // A rig that is just above zero stands on it; any other stands on its lowest link.
    const lowest = bounds.min[upAxis];
    const height = lowest > 0 && lowest < this.size / 8 ? 0 : lowest;
    this.ground = new Ground(upAxis, height, this.size);
    this.figure = new Figure(bench, this.body, this.size, this.ground.flatten);
    this.limits = new Limits(bench, (link) => this.figure.girthOf(link));
    this.ghosts = new Ghosts(bench, this.body);
    const sky = new HemisphereLight(0xffffff, 0x303846, 1.35);
    sky.position.set(0, 0, 0)[upAxis] = 1;
    this.add(this.ground, this.figure, this.limits, this.ghosts, sky, this.lamp);
  }

  bounds(): Box3 {
    return this.bench.posture.bounds(this.body);
  }

  update(camera: Camera, showsLimits: boolean): void {
    this.lamp.position.set(-0.6, 0.8, 0.7).transformDirection(camera.matrixWorld);
    this.figure.update();
    this.limits.update(showsLimits);
    this.ghosts.update();
  }

  /** Frees what the GPU holds. */
  release(): void {
    this.traverse((object) => {
      if (!(object instanceof Mesh || object instanceof Line)) return;
      const { geometry, material } = object as Mesh<BufferGeometry, Material>;
      geometry.dispose();
      material.dispose();
      object.dispose();
    });
  }
}
