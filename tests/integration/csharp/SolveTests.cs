using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Text;
using Ikd;
using static Test;

static class SolveTests
{
    public static void ASolutionPutsTheTipOnTheTarget()
    {
        using (Client client = Connect())
        {
            Rig arm = client.LoadRig(File.ReadAllBytes("examples/rigs/spherical_wrist.urdf"));
            Solve solve = Reach(arm);
            solve.Problem.Root = new Placement { Position = new Vector3(0.05f, 0, 0) };
            client.Run(solve);
            Equal(solve.Solution.Status, Status.Reached);
            Equal(solve.Solution.Pose.Values.Count, arm.Joints.Count);
            var forward = new Forward(arm) { Pose = solve.Solution.Pose, Root = solve.Problem.Root };
            Equal(client.Run(forward).Placements.Count, arm.Links.Count);
            Equal(arm.Links.Last().Name, arm.Tip);
            Near(forward.Placements.Last().Position, new Vector3(0.35f, 0.1f, 0.4f));

            solve.Problem.Goals[0].Position = new Vector3(10, 0, 0);
            GoalResult result = client.Run(solve).Solution.Goals.Single();
            Equal(solve.Solution.Status, Status.Closest);
            Equal(result.Miss, Miss.OutOfReach);
            Require(result.PositionError > 8 && result.RotationError == 0, "a miss in position alone");
        }
    }

    public static void EverySolutionIsListed()
    {
        using (Client client = Connect())
        {
            Rig arm =
                client.DeriveRig(client.GetRig("spherical_wrist"), new RigSetup { IgnoreLimits = true });
            var goal =
                new Goal { Position = new Vector3(0.35f, 0.1f, 0.4f), Rotation = new Quaternion(0, 1, 0, 0) };
            var search =
                new FindSolutions(new Problem(arm, goal) { Diagnose = true }) { Budget = TimeSpan.Zero };
            client.Run(search);
            Require(search.IsComplete && !search.IsOverBudget && search.Closest == null, "a whole list");
            Equal(search.Solutions.Select(each => string.Join(" ", each.Configuration)).Distinct().Count(),
                  8);
            foreach (Solution solution in search.Solutions)
            {
                Near(Place(client, arm, solution.Pose, "tool"), goal.Position.Value);
                Require(solution.Singularity == SingularityKind.None && solution.Margin > 0,
                        "no singularity");
            }
            Equal(Garbage(() => client.Run(search)), 0L);

            search.MaxSolutions = 3;
            Require(client.Run(search).Solutions.Count() == 3 && !search.IsComplete, "part of the list");
            Throws<ArgumentOutOfRangeException>(() => search.Solutions[3].ToString());
            goal.Position = new Vector3(10, 0, 0);
            Equal(client.Run(search).Solutions.Count, 0);
            Equal(search.Closest.Goals[0].Miss, Miss.OutOfReach);
        }
    }

    // The last joint's range is over two turns.
    public static void WholeTurnsAreListedOnRequest()
    {
        using (Client client = Connect())
        {
            var goal =
                new Goal { Position = new Vector3(0.4f, 0.2f, 0.3f), Rotation = new Quaternion(0, 1, 0, 0) };
            var problem = new Problem(client.GetRig("spherical_wrist"), goal);
            var search = new FindSolutions(problem) { Budget = TimeSpan.Zero };
            double nearest = client.Run(search).Solutions.Single().Pose.Values[5];

            search.Turns = true;
            IEnumerable<double> turns = client.Run(search).Solutions.Select(
                each => Math.Round((each.Pose.Values[5] - nearest) / (2 * Math.PI), 6));
            Require(turns.SequenceEqual(new double[] { 0, -1, 1 }), "one more turn each way");
        }
    }

    public static void APoleReportsItsSwivel()
    {
        using (Client client = Connect())
        {
            var hand =
                new Goal { Tip = "left_hand", Position = new Vector3(0.25f, 1.3f, 0.3f), ChainLength = 3 };
            hand.Pole = new Pole { Direction = -Vector3.UnitY, Swivel = 0.5 };
            Solve solve = client.Run(new Solve(new Problem(client.GetRig("character"), hand)));
            Require(Math.Abs(solve.Solution.Goals[0].Swivel.Value - 0.5) < 1e-6,
                    "the swivel that was asked for");
        }
    }

    public static void AnEnginesSkeletonKeepsItsLimits()
    {
        var along = new Placement { Position = Vector3.UnitX };
        var bones = new List<Link>();
        bones.Add(new Link { Name = "shoulder" });
        bones.Add(new Link { Name = "肘", Parent = "shoulder", Local = along });
        bones.Add(new Link { Name = "hand", Parent = "肘", Local = along });
        var elbow = new Limit { HingeAxis = Vector3.UnitZ, Lower = 0, Upper = 1 };
        using (Client client = Connect())
        {
            Rig free = client.LoadSkeleton(bones);
            Rig limited = client.LoadSkeleton(bones, new RigSetup { Limits = { ["肘"] = elbow } });
            Equal(string.Join(" ", free.Joints.Select(joint => joint.Name)), "shoulder 肘 hand");
            Equal(free.GetJoint("肘").Type, JointType.Ball);
            Equal(free.GetJoint("肘").Link, "肘");
            Equal(free.Links[0].Local.Rotation, Quaternion.Identity);
            Equal(free.Links[2].Parent, "肘");
            Near(free.Links[2].Local.Position, Vector3.UnitX);

            var goal = new Goal { Tip = "hand", Position = new Vector3(1, 0.5f, 0) };
            Solve solve = client.Run(new Solve(new Problem(free, goal)));
            Near(Place(client, free, solve.Solution.Pose, "hand"), goal.Position.Value);
            GoalResult result = client.Run(new Solve(new Problem(limited, goal))).Solution.Goals[0];
            Equal(result.Miss, Miss.JointLimits);
            Equal(result.Joints.Single(), "肘");
        }
    }

    public static void ARigMayReferToFiles()
    {
        byte[] model = Encoding.UTF8.GetBytes("<mujoco><include file='arm.xml'/></mujoco>");
        var files = new Dictionary<string, byte[]>();
        files["arm.xml"] = Encoding.UTF8.GetBytes(
            "<mujoco><worldbody><body name='b'><joint name='j'/></body></worldbody></mujoco>");
        using (Client client = Connect())
        {
            Equal(client.LoadRig(model, files: files).Joints.Single().Name, "j");
            Fails(ErrorCode.BadRig, "arm.xml", () => client.LoadRig(model));
        }
    }

    public static void RefusalsNameTheirCause()
    {
        using (Client client = Connect())
        {
            Fails(ErrorCode.UnknownRig, "unicorn", () => client.GetRig("unicorn"));
            Solve solve = client.Run(Reach(client.GetRig("spherical_wrist")));
            solve.Problem.Goals[0].Tip = "nose";
            Fails(ErrorCode.InvalidArgument, "nose", () => client.Run(solve));
            Equal(solve.Solution.Status, Status.Reached);

            solve.Problem.Goals[0].Tip = "tool\0nose";
            Throws<ArgumentException>(() => client.Send(solve));
            solve.Problem.Goals[0].Tip = null;
            solve.Budget = TimeSpan.FromSeconds(-1);
            Throws<ArgumentOutOfRangeException>(() => client.Send(solve));
            solve.Budget = null;
            Equal(client.Run(solve).Error, null);
        }
        Fails(ErrorCode.InvalidArgument, "HOST:PORT",
              () => new Client(new ClientOptions { Address = "127.0.0.1:x" }));
    }

    public static void EachCallIsPolledOnceUnlessCancelled()
    {
        ClientOptions options = Options();
        options.MaxInFlight = 4;
        using (var client = new Client(options))
        {
            Rig arm = client.GetRig("spherical_wrist");
            List<Solve> solves = Enumerable.Range(0, 4).Select(i => Reach(arm)).ToList();
            solves.ForEach(client.Send);
            Throws<InvalidOperationException>(() => client.Send(solves[0]));
            Fails(ErrorCode.Busy, "poll", () => client.Send(Reach(arm)));
            client.Cancel(solves[3]);
            Equal(solves[3].Error.Code, ErrorCode.Cancelled);
            client.Run(Reach(arm)); // the others end meanwhile

            var ended = new HashSet<Call> { Await(client), Await(client), Await(client) };
            Require(ended.SetEquals(solves.Take(3)), "the three that were not cancelled");
            Call extra;
            Require(!client.Poll(out extra), "no more");

            client.Send(solves[0]);
            client.Dispose();
            Require(!solves[0].IsPending, "that disposing ends the calls");
            Throws<ObjectDisposedException>(() => client.Send(solves[0]));
        }
    }

    public static void TrackingMakesNoGarbage()
    {
        using (Client client = Connect())
        {
            Rig character = client.GetRig("character");
            var hand = new Goal { Tip = "left_hand", Position = new Vector3(0, 0.01f, 0),
                                  PositionSpace = GoalSpace.Additive };
            var solve = new Solve(new Problem(character, hand) { MovedOnly = true });
            solve.Problem.Start =
                new Pose { Clip = character.Clips[0].Name, Time = character.Clips[0].Duration / 2 };
            solve.Problem.Stiffness["left_shoulder"] = 0.5;
            solve.Problem.Near = solve.Solution.Pose;
            var forward = new Forward(character, "left_hand") { Pose = solve.Solution.Pose };
            Equal(Garbage(() => client.Run(solve)) + Garbage(() => client.Run(forward)), 0L);
            Require(solve.Solution.Pose.Time > 0, "the time in the clip");
            Require(solve.Solution.Pose.Joints.Contains("left_forearm"), "the names of the moved joints");
            Require(Garbage(() => client.GetRig("character")) > 0, "that garbage can be seen");
        }
    }
}
