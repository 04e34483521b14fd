using System.Numerics;

namespace Ikd
{
    public enum GoalKind
    {
        Auto = 0,
        Pose = 1,
        Position = 2,
        Rotation = 3,
        LookAt = 4,
        Axis = 5,
    }

    public enum GoalSpace
    {
        World = 0,
        Rig = 1,
        Additive = 2,
        Link = 3,
    }

    public enum Solver
    {
        Best = 0,
        LeastSquares = 1,
        TwoBone = 2,
        Fabrik = 3,
        Ccd = 4,
    }

    /// <summary>Where a link must go. ikd.proto defines each field, and the default of one left
    /// null.</summary>
    public sealed class Goal
    {
        public string Tip { get; set; }
        public Vector3? ToolPosition { get; set; }
        public Quaternion? ToolRotation { get; set; }

        /// <summary>The target's.</summary>
        public Vector3? Position { get; set; }

        /// <summary>The target's.</summary>
        public Quaternion? Rotation { get; set; }
        public GoalKind Kind { get; set; }
        public Vector3? Axis { get; set; }
        public GoalSpace PositionSpace { get; set; }
        public GoalSpace RotationSpace { get; set; }
        public string Link { get; set; }
        public string ChainRoot { get; set; }
        public uint? ChainLength { get; set; }
        public Pole Pole { get; set; }
        public double? PositionAlpha { get; set; }
        public double? RotationAlpha { get; set; }
        public double? Blend { get; set; }
        public int Priority { get; set; }
        public double? Weight { get; set; }
        public double? Soften { get; set; }
        public double? Stretch { get; set; }
        public Solver Solver { get; set; }

        internal void Write(Writer writer, int field)
        {
            int start = writer.Begin(field);
            writer.Text(1, Tip);
            writer.Transform(2, ToolPosition, ToolRotation);
            writer.Transform(3, Position, Rotation);
            writer.Integer(4, (int)Kind);
            writer.Vector(5, Axis);
            writer.Integer(6, (int)PositionSpace);
            writer.Integer(7, (int)RotationSpace);
            writer.Text(8, Link);
            writer.Text(9, ChainRoot);
            writer.Integer(10, ChainLength);
            Pole?.Write(writer, 11);
            writer.Number(12, PositionAlpha);
            writer.Number(13, RotationAlpha);
            writer.Number(14, Blend);
            writer.Integer(15, Priority);
            writer.Number(16, Weight);
            writer.Number(17, Soften);
            writer.Number(18, Stretch);
            writer.Integer(19, (int)Solver);
            writer.End(start);
        }
    }

    /// <summary>Which way an elbow or knee points: at a position, or in a direction.</summary>
    public sealed class Pole
    {
        public Vector3? Position { get; set; }
        public Vector3? Direction { get; set; }
        public GoalSpace Space { get; set; }
        public string Link { get; set; }
        public double? Swivel { get; set; }
        public double? Alpha { get; set; }

        /// <summary>Blender's rule, in which Swivel is its Pole Angle.</summary>
        public bool Blender { get; set; }
        public string Shoulder { get; set; }
        public string Elbow { get; set; }
        public string Wrist { get; set; }

        internal void Write(Writer writer, int field)
        {
            int start = writer.Begin(field);
            writer.Vector(1, Position);
            writer.Vector(2, Direction);
            writer.Integer(3, (int)Space);
            writer.Text(4, Link);
            writer.Number(5, Swivel);
            writer.Number(6, Alpha);
            writer.Flag(7, Blender);
            writer.Text(8, Shoulder);
            writer.Text(9, Elbow);
            writer.Text(10, Wrist);
            writer.End(start);
        }
    }
}
