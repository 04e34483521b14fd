// A grid under the rig, which fades with distance.
import {
  BufferGeometry,
  Color,
  Float32BufferAttribute,
  LineBasicMaterial,
  LineSegments,
  Matrix4,
  type Vector3,
} from "three";
import type { UpAxis } from "../model/guesses";
import { colourOf } from "../page/palette";

/** The largest of 1, 2 or 5 times a power of ten that is at most `length`. */
function roundLength(length: number): number {
  const decade = 10 ** Math.floor(Math.log10(length));
  return decade * ([5, 2].find((multiple) => multiple * decade <= length) ?? 1);
}

export class Ground extends LineSegments {
  readonly cell: number;
  /** Casts a shadow on it. */
  readonly flatten: Matrix4;
  private readonly depthAxis: UpAxis;

  constructor(upAxis: UpAxis, height: number, size: number) {
    super(new BufferGeometry(), new LineBasicMaterial({ vertexColors: true, transparent: true }));
    this.cell = roundLength(size / 6);
    this.depthAxis = upAxis === "y" ? "z" : "y";
    this.position[upAxis] = height;
    // Not quite flat, since a matrix that cannot be inverted has no facing.
    const [y, z] = upAxis === "y" ? [1e-6, 1] : [1, 1e-6];
    this.flatten = new Matrix4().makeScale(1, y, z).setPosition(this.position);

    const { r, g, b } = new Color(colourOf("grid"));
    const reach = Math.ceil((1.3 * size) / this.cell);
    const points: number[] = [];
    const colours: number[] = [];
    const add = (i: number, j: number): void => {
      points.push(i, ...(upAxis === "y" ? [0, j] : [j, 0]));
      colours.push(r, g, b, Math.max(0, 1 - Math.hypot(i, j) / reach) ** 1.3);
    };
    for (let line = -reach; line <= reach; line++)
      for (let step = -reach; step < reach; step++) {
        add(line, step);
        add(line, step + 1);
        add(step, line);
        add(step + 1, line);
      }
    this.geometry.setAttribute("position", new Float32BufferAttribute(points, 3));
    this.geometry.setAttribute("color", new Float32BufferAttribute(colours, 4));
    this.scale.setScalar(this.cell);
  }

  /** Moves by whole cells, so that the lines stay where they are in the world. */
  centreOn(point: Vector3): void {
    for (const axis of ["x", this.depthAxis] as const)
      this.position[axis] = Math.round(point[axis] / this.cell) * this.cell;
  }
}
