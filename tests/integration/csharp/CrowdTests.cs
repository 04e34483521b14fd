using System;
using System.Linq;
using System.Numerics;
using Ikd;
using static Test;

static class CrowdTests
{
    struct Root
    {
        public Vector3 Position;
        public Quaternion Rotation;
    }

    static Vector3 Hand(int row) => new Vector3(0.25f, 1.3f + 0.1f * MathF.Sin(row), 0.3f);

    static Problem Wave(Rig character)
    {
        var foot = new Goal { Tip = "left_foot", PositionSpace = GoalSpace.Additive };
        foot.Position = new Vector3(0, -5, 0);
        foot.Blend = 0.5;
        return new Problem(character, new Goal { Tip = "left_hand", Position = Vector3.Zero }, foot);
    }

    // There are enough rows for the answer to come in several tables.
    public static void EachRowReachesItsOwnTarget()
    {
        using (Client client = Connect())
        {
            Rig character = client.GetRig("character");
            var crowd = new Crowd(Wave(character), 5000);
            InputColumn<Vector3> targets = crowd.AddInput<Vector3>(Field.Position);
            InputColumn<Root> roots = crowd.AddInput<Root>(Field.Root);
            OutputColumn<float> joints = crowd.AddOutput<float>(Field.Joints);
            OutputColumn<float> footErrors = crowd.AddOutput<float>(Field.PositionError, goal: 1);
            OutputColumn<float> handErrors = crowd.AddOutput<float>(Field.PositionError, goal: 0);
            Span<Vector3> allTargets = targets.Span;
            Span<Root> allRoots = roots.Span;
            for (int row = 0; row < crowd.Count; row++)
            {
                allRoots[row] =
                    new Root { Position = Vector3.UnitZ * (row % 7), Rotation = Quaternion.Identity };
                allTargets[row] = Hand(row) + allRoots[row].Position;
            }
            Equal(joints.Span.Length + crowd.Statuses.Length, 0);

            client.Run(crowd);
            Equal(crowd.Statuses.ToArray().Count(status => status == Status.Reached), 5000);
            Require(handErrors.Span.ToArray().Max() < 1e-5 && footErrors.Span.ToArray().Min() > 1,
                    "each goal's own errors");
            Equal(handErrors.Joints.Count, 0);
            for (int row = 0; row < crowd.Count; row += 499)
            {
                var pose = new Pose();
                pose.Joints.AddRange(joints.Joints);
                pose.Values.AddRange(joints.Row(row).ToArray().Select(value => (double)value));
                Near(Place(client, character, pose, "left_hand"), Hand(row));
            }
        }
    }

    public static void TheAnswerStaysUntilTheNextIsWhole()
    {
        using (Client client = Connect())
        {
            var crowd = new Crowd(Wave(client.GetRig("character")), 2);
            InputColumn<Vector3> targets = crowd.AddInput<Vector3>(Field.Position);
            OutputColumn<Quaternion> bones = crowd.AddOutput<Quaternion>(Field.Joints);
            targets.Span.Fill(Hand(0));
            client.Run(crowd);
            Quaternion[] before = bones.Span.ToArray();

            crowd.Count = 3;
            Near(targets.Row(1) [0], Hand(0), 0);
            targets.Row(2).Fill(new Vector3(float.NaN));
            client.Send(crowd);
            Equal(Await(client).Error.Code, ErrorCode.InvalidArgument);
            Require(bones.Span.ToArray().SequenceEqual(before), "the answer before");
            Throws<ArgumentOutOfRangeException>(() => bones.Row(2));

            foreach (int count in new[] { 1, 0, 2 })
            {
                crowd.Count = count;
                Equal(client.Run(crowd).Statuses.Length, count);
                Equal(bones.Span.Length, count * before.Length / 2);
            }
        }
    }

    public static void AColumnMustFitItsType()
    {
        using (Client client = Connect())
        {
            var crowd = new Crowd(Wave(client.GetRig("character")), 2);
            Throws<InvalidOperationException>(() => crowd.AddInput<Quaternion>(Field.Position));
            Throws<ArgumentException>(() => crowd.AddInput<int>(Field.Clip));
            Throws<ArgumentException>(() => crowd.AddInput<float>(Field.Joints, joints: new[] { "wing" }));
            Throws<ArgumentOutOfRangeException>(() => crowd.AddOutput<float>(Field.Miss, goal: 2));
            Throws<ArgumentOutOfRangeException>(() => crowd.AddOutput<float>(Field.Joints, goal: 1));
            Equal(crowd.AddInput<Quaternion>(Field.Joints, joints: new[] { "neck", "head" }).Span.Length, 4);
        }
    }

    public static void ATickMakesNoGarbage()
    {
        using (Client client = Connect())
        {
            Problem problem = Wave(client.GetRig("character"));
            problem.MovedOnly = true;
            var crowd = new Crowd(problem, 100) { Budget = TimeSpan.FromSeconds(60) };
            InputColumn<Vector3> targets = crowd.AddInput<Vector3>(Field.Position);
            OutputColumn<Quaternion> bones = crowd.AddOutput<Quaternion>(Field.Joints);
            var smoother = new TargetSmoother();
            int tick = 0, reached = 0;
            long garbage = Garbage(() =>
                                   {
                                       crowd.Count = 100 - tick++ % 3;
                                       targets.Span.Fill(smoother.Follow(Hand(tick), 1 / 60f));
                                       client.Send(crowd);
                                       client.Flush();
                                       Await(client);
                                       if (crowd.Statuses[crowd.Count - 1] == Status.Reached &&
                                           bones.Row(5).Length == bones.Joints.Count)
                                           reached++;
                                   });
            Equal(garbage, 0L);
            Equal(reached, tick);
        }
    }
}
