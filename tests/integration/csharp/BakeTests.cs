using System;
using System.Linq;
using System.Numerics;
using Ikd;
using static Test;

static class BakeTests
{
    static Vector3 Path(int frame) => new Vector3(0.35f, 0.01f * frame, 0.4f);

    public static void AShotFollowsItsPathAndReportsItsTroubles()
    {
        using (Client client = Connect())
        {
            Rig arm = client.GetRig("spherical_wrist");
            var goal = new Goal { Position = Path(0), Rotation = new Quaternion(0, 1, 0, 0) };
            var bake = new Bake(new Problem(arm, goal), 20) { Fps = 10, Plan = true };
            InputColumn<Vector3> targets = bake.AddInput<Vector3>(Field.Position);
            OutputColumn<float> joints = bake.AddOutput<float>(Field.Joints);
            OutputColumn<float> times = bake.AddOutput<float>(Field.Retimed);
            for (int frame = 0; frame < bake.Count; frame++)
                targets.Row(frame).Fill(frame < 18 ? Path(frame) : new Vector3(5, 0, 0));

            BakeEvent missed = client.Run(bake).Events.Single(each => each.Kind == BakeEventKind.Missed);
            Equal($"{missed.FirstFrame} {missed.LastFrame} {missed.Miss}", "18 19 OutOfReach");
            Require(missed.Worst > 4 && missed.Limit == 1e-6, "the error and the tolerance");
            Equal(bake.Statuses.ToArray().Count(status => status == Status.Reached), 18);
            Equal(times.Span.ToArray()[10], 1f);
            var pose = new Pose();
            pose.Values.AddRange(joints.Row(17).ToArray().Select(value => (double)value));
            Near(Place(client, arm, pose, "tool"), Path(17));

            bake.Count = 18;
            Equal(client.Run(bake).Events.Count + client.Run(bake).Events.Count, 0);
            bake.Fps = 1e4;
            Require(client.Run(bake).Events.Any(each => each.Kind == BakeEventKind.OverSpeed &&
                                                        each.Joint == "joint_1"),
                    "a joint that is too fast");
        }
    }

    public static void AMissTellsAnAngleFromALength()
    {
        using (Client client = Connect())
        {
            var goal = new Goal { Rotation = new Quaternion(0.6f, 0, 0, 0.8f), ChainLength = 1 };
            var bake = new Bake(new Problem(client.GetRig("spherical_wrist"), goal), 2);
            OutputColumn<float> angles = bake.AddOutput<float>(Field.RotationError);
            BakeEvent missed = client.Run(bake).Events.Single(each => each.Kind == BakeEventKind.Missed);
            Require(missed.ByRotation && (float)missed.Worst == angles.Span.ToArray().Max(), "an angle");

            goal.Position = new Vector3(5, 0, 0);
            missed = client.Run(bake).Events.Single(each => each.Kind == BakeEventKind.Missed);
            Require(!missed.ByRotation && missed.Worst > 4, "a length");
        }
    }

    // The last joint allows this much roll only if it begins wound the other way.
    public static void APlanAvoidsAnUnwinding()
    {
        using (Client client = Connect())
        {
            var goal = new Goal { Position = Path(0), Kind = GoalKind.Pose };
            var bake = new Bake(new Problem(client.GetRig("spherical_wrist"), goal), 100);
            InputColumn<Quaternion> rolls = bake.AddInput<Quaternion>(Field.Rotation);
            for (int frame = 0; frame < bake.Count; frame++)
                rolls.Row(frame).Fill(Quaternion.CreateFromAxisAngle(Vector3.UnitZ, 0.1f * frame) *
                                      new Quaternion(0, 1, 0, 0));

            Require(client.Run(bake).Events.Any(each => each.Kind == BakeEventKind.Jump), "a jump");
            bake.Plan = true;
            Equal(client.Run(bake).Events.Count, 0);
        }
    }
}
