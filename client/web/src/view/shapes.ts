// Many copies of one shape, with their shadows, in two draw calls.
import {
  type BufferGeometry,
  type Color,
  Group,
  InstancedMesh,
  Matrix4,
  MeshBasicMaterial,
  MeshPhongMaterial,
  Quaternion,
  Vector3,
} from "three";
import { colourOf } from "../page/palette";

const Y = new Vector3(0, 1, 0);

export class Shapes extends Group {
  private readonly solid: InstancedMesh;
  private readonly shadow: InstancedMesh;

  /** `geometry` has a radius of 1, and a length of 1 along Y. `flatten` casts it on the ground. */
  constructor(geometry: BufferGeometry, capacity: number, flatten: Matrix4, isFaceted = false) {
    super();
    const surface = new MeshPhongMaterial({ shininess: 24, flatShading: isFaceted });
    const shade = new MeshBasicMaterial({ color: colourOf("shadow"), depthWrite: false });
    this.solid = new InstancedMesh(geometry, surface, capacity);
    this.shadow = new InstancedMesh(geometry, shade, capacity);
    this.shadow.instanceMatrix = this.solid.instanceMatrix;
    this.shadow.matrix = flatten;
    this.shadow.matrixAutoUpdate = false;
    this.shadow.renderOrder = -1;
    this.solid.frustumCulled = this.shadow.frustumCulled = false;
    this.add(this.solid, this.shadow);
  }

  begin(): void {
    this.solid.count = this.shadow.count = 0;
    this.solid.instanceMatrix.needsUpdate = true;
    if (this.solid.instanceColor) this.solid.instanceColor.needsUpdate = true;
  }

  /** Its middle is at `centre`, and its length is that of `span`. */
  put(centre: Vector3, span: Vector3, radius: number, colour: Color): void {
    const length = span.length();
    if (!(length > 0 && radius > 0)) return;
    const turn = new Quaternion().setFromUnitVectors(Y, span.clone().divideScalar(length));
    const matrix = new Matrix4().compose(centre, turn, new Vector3(radius, length, radius));
    this.solid.setMatrixAt(this.solid.count, matrix);
    this.solid.setColorAt(this.solid.count, colour);
    this.shadow.count = ++this.solid.count;
  }
}
