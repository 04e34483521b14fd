// One rig on the daemon.
import { CallError, type Client } from "../api/client";
import type { Call, Calls, LoadRig, Pose, Reply } from "../api/messages";
import { Posture } from "./posture";
import { Rig } from "./rig";

/** A name in the daemon's rig folder, or a file's name with its upload. */
export interface RigSource {
  readonly name: string;
  readonly upload?: LoadRig;
}

/** The rig's name now stands for another file. */
export class RigChanged extends Error {
  override message = "The rig has changed on the daemon.";
}

export class RemoteRig {
  private constructor(
    private readonly client: Client,
    readonly source: RigSource,
    readonly rig: Rig,
  ) {}

  static async open(client: Client, source: RigSource): Promise<RemoteRig> {
    const { rig } = await (source.upload
      ? client.call({ name: "load_rig", message: source.upload })
      : client.call({ name: "describe_rig", message: { rig: source.name } }));
    return new RemoteRig(client, source, new Rig(rig));
  }

  /** What requests call it. */
  get reference(): string {
    return this.source.upload ? this.rig.id : this.source.name;
  }

  /** Uploads the rig again if the daemon has forgotten it. */
  async call<Name extends keyof Calls>(call: Call<Name>): Promise<Reply<Name>> {
    const reply = await this.client.call(call).catch(async (error: unknown) => {
      const code = error instanceof CallError ? error.code : "";
      const isLost = code === "UNKNOWN_RIG";
      // A name may have come to mean a rig with other joints, which an upload's id never does.
      const mayHaveChanged = code === "INVALID_ARGUMENT" && !this.source.upload;
      if (!isLost && !mayHaveChanged) throw error;
      const { rig } = await RemoteRig.open(this.client, this.source);
      if (rig.id !== this.rig.id) throw new RigChanged();
      if (!isLost) throw error;
      return this.client.call(call);
    });
    if (reply.rigId !== undefined && reply.rigId !== this.rig.id) throw new RigChanged();
    return reply;
  }

  forwardCall(pose: Pose): Call<"forward"> {
    return { name: "forward", message: { rig: this.reference, pose } };
  }

  /** `values` are those that the pose gives. */
  async posture(pose: Pose, values: Map<string, number[]>): Promise<Posture> {
    const { transforms } = await this.call(this.forwardCall(pose));
    return new Posture(this.rig, transforms.transforms, values);
  }
}
