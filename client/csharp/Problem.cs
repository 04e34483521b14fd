using System;
using System.Collections.Generic;
using System.Numerics;

namespace Ikd
{
    public enum Search
    {
        Default = 0,
        Nearest = 1,
        Local = 2,
        Any = 3,
    }

    /// <summary>What to solve: ikd.proto's Problem, with the fields of its Body and its Options.</summary>
    public sealed class Problem
    {
        public Problem(Rig rig, params Goal[] goals)
        {
            Rig = rig ?? throw new ArgumentNullException(nameof(rig));
            Goals = new List<Goal>(goals);
        }

        public Rig Rig { get; }
        public List<Goal> Goals { get; }

        /// <summary>The pose before IK.</summary>
        public Pose Start { get; set; }

        /// <summary>Where the search begins, such as the last answer.</summary>
        public Pose Near { get; set; }
        public Placement Root { get; set; }
        public List<string> Held { get; } = new List<string>();
        public bool HoldSlides { get; set; }
        public Dictionary<string, double> Stiffness { get; } = new Dictionary<string, double>();

        /// <summary>The bone or floating joint that may shift, such as the hips.</summary>
        public string Body { get; set; }
        public Vector3? BodyFreedom { get; set; }

        public Search Search { get; set; }
        public double? PositionTolerance { get; set; }
        public double? RotationTolerance { get; set; }
        public double? MaxStep { get; set; }
        public uint? MaxIterations { get; set; }
        public ulong RandomSeed { get; set; }
        public List<string> Configuration { get; } = new List<string>();

        /// <summary>Answer with only the joints that the goals can move.</summary>
        public bool MovedOnly { get; set; }

        /// <summary>Fill in a solution's Singularity, Margin and Configuration.</summary>
        public bool Diagnose { get; set; }

        internal void Write(Writer writer, int field)
        {
            int problem = writer.Begin(field);
            writer.Text(1, Rig.Id);
            foreach (Goal goal in Goals)
                goal.Write(writer, 2);
            Start?.Write(writer, 3);
            Near?.Write(writer, 4);
            Root.Write(writer, 5);
            writer.Texts(6, Held);
            writer.Flag(7, HoldSlides);
            foreach (KeyValuePair<string, double> joint in Stiffness)
            {
                int stiffness = writer.Begin(8);
                writer.Text(1, joint.Key);
                writer.Number(2, joint.Value);
                writer.End(stiffness);
            }
            if (Body != null || BodyFreedom != null)
            {
                int body = writer.Begin(9);
                writer.Text(1, Body);
                writer.Vector(2, BodyFreedom);
                writer.End(body);
            }

            int options = writer.Begin(10);
            writer.Integer(1, (int)Search);
            writer.Number(2, PositionTolerance);
            writer.Number(3, RotationTolerance);
            writer.Number(4, MaxStep);
            writer.Integer(5, MaxIterations);
            writer.Integer(6, unchecked((long)RandomSeed));
            writer.Texts(7, Configuration);
            writer.Flag(8, MovedOnly);
            writer.Flag(9, Diagnose);
            writer.End(options);
            writer.End(problem);
        }
    }
}
