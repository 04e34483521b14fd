// The 3D view. It draws only when something that it shows has changed.
import { Vector2, Vector3, WebGLRenderer } from "three";
import type { Bench } from "../model/bench";
import type { Goal } from "../model/goal";
import { guessUp, type UpAxis } from "../model/guesses";
import type { RigLink } from "../model/rig";
import { byId, oncePerFrame, setText } from "../page/dom";
import { Camera } from "./camera";
import { Marker } from "./marker";
import { Stage } from "./stage";

const PICK_PIXELS = 24;

function createRenderer(canvas: HTMLCanvasElement): WebGLRenderer | undefined {
  try {
    return new WebGLRenderer({ canvas, antialias: true, alpha: true });
  } catch {
    byId("no-webgl").hidden = false;
    return undefined;
  }
}

export class Viewport {
  private readonly surface = byId("surface");
  private readonly renderer = createRenderer(byId("canvas") as HTMLCanvasElement);
  private readonly redraw = oncePerFrame(() => {
    this.draw();
  });
  private readonly camera = new Camera(this.surface, this.redraw);
  private readonly markers = new Map<Goal, Marker>();
  private stage?: Stage;
  private showsLimits = true;
  private rendered: unknown[] = [];
  /** Where the clip had taken the rig when it was last drawn. */
  private followed?: Vector3;

  constructor() {
    new ResizeObserver(() => {
      this.resize();
    }).observe(this.surface);
    byId("canvas").addEventListener("webglcontextrestored", () => {
      this.resize();
    });
    this.surface.ondblclick = (event) => {
      this.pick(event);
    };
    byId("fit").onclick = () => {
      this.fit();
    };
    byId("up").onclick = () => {
      if (this.stage) this.show(this.stage.bench, this.stage.upAxis === "y" ? "z" : "y");
    };
    byId("limits").onclick = () => {
      this.showsLimits = !this.showsLimits;
      byId("limits").ariaPressed = String(this.showsLimits);
      this.redraw();
    };
  }

  show(bench: Bench, upAxis: UpAxis = guessUp(bench.posture)): void {
    const old = this.stage;
    this.stage = new Stage(bench, upAxis);
    this.followed = undefined;
    setText(byId("up"), `${upAxis.toUpperCase()} up`);
    setText(byId("scale"), `Grid ${Number(this.stage.ground.cell.toPrecision(1))}`);
    this.resize();
    this.fit();
    this.draw();
    old?.release(); // only now, so that its shaders are reused and not compiled again
  }

  draw(): void {
    const { stage, camera } = this;
    if (!stage) return;
    const { bench } = stage;
    this.follow(stage);
    camera.lens.updateMatrixWorld();
    this.drawMarkers(bench);

    const { posture, selected } = bench;
    const shown = [stage, posture, selected, this.showsLimits, ...camera.lens.matrixWorld.elements];
    if (shown.every((part, i) => part === this.rendered[i])) return;
    this.rendered = shown;
    stage.update(camera.lens, this.showsLimits);
    this.renderer?.render(stage, camera.lens);
  }

  private drawMarkers(bench: Bench): void {
    for (const [goal, { element }] of this.markers)
      if (!bench.goals.includes(goal)) {
        element.remove();
        this.markers.delete(goal);
      }
    for (const goal of bench.goals) {
      const marker = this.markers.get(goal) ?? new Marker(bench, goal, this.camera);
      if (!this.markers.has(goal)) byId("markers").append(marker.element);
      this.markers.set(goal, marker);
      marker.update();
    }
  }

  // A clip may walk a character out of the picture, so the camera is towed on a slack line.
  private follow({ bench, body, upAxis, size, ground }: Stage): void {
    if (bench.rig.clips.length === 0) return;
    const hips = body.find(({ children }) => children.length > 1) ?? body[0];
    const place = bench.posture.of(hips).position.clone();
    place[upAxis] = 0;
    this.followed ??= place.clone();
    const slack = place.sub(this.followed);
    if (slack.length() <= size / 4) return;
    slack.setLength(slack.length() - size / 4);
    this.camera.shift(slack);
    ground.centreOn(this.followed.add(slack));
  }

  private fit(): void {
    const { stage } = this;
    if (!stage) return;
    const bounds = stage.bounds();
    stage.ground.centreOn(bounds.getCenter(new Vector3()));
    for (const { position, pole } of stage.bench.goals)
      bounds.expandByPoint(position).expandByPoint(pole?.position ?? position);
    const size = Math.max(stage.size, bounds.getSize(new Vector3()).length());
    this.camera.frame(bounds, size, stage.upAxis);
    this.followed = undefined;
    this.redraw();
  }

  private resize(): void {
    const { clientWidth, clientHeight } = this.surface;
    if (clientWidth === 0 || clientHeight === 0) return;
    this.renderer?.setDrawingBufferSize(clientWidth, clientHeight, Math.min(devicePixelRatio, 2));
    this.camera.resize(clientWidth, clientHeight);
    this.rendered = [];
    this.redraw();
  }

  /** Gives a goal to the link under the pointer. Of links in one place, it takes the last. */
  private pick({ clientX, clientY }: MouseEvent): void {
    if (!this.stage) return;
    const { bench, body } = this.stage;
    const { left, top } = this.surface.getBoundingClientRect();
    const pointer = new Vector2(clientX - left, clientY - top);
    let nearest: RigLink | undefined;
    let least = PICK_PIXELS;
    for (const link of body) {
      const away = this.camera.toScreen(bench.posture.of(link).position).distanceTo(pointer);
      if (away <= least && link.chainLength > 0) [nearest, least] = [link, away];
    }
    if (nearest && !bench.goals.some(({ tip }) => tip === nearest)) bench.addGoal(nearest);
  }
}
