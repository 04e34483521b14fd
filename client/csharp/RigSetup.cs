using System.Collections.Generic;
using System.Numerics;

namespace Ikd
{
    /// <summary>Replaces the parts that it gives of a joint's limit. Angles are radians.</summary>
    public sealed class Limit
    {
        /// <summary>Of the joint's value, of the hinge, or of the twist in a cone.</summary>
        public double? Lower { get; set; }
        public double? Upper { get; set; }

        /// <summary>Each second. A bake reports the frames that pass it.</summary>
        public double? Velocity { get; set; }

        /// <summary>The bone turns about this axis only.</summary>
        public Vector3? HingeAxis { get; set; }

        /// <summary>The largest swing of the bone, a half-angle.</summary>
        public double? Cone { get; set; }
        public Vector3? ConeAxis { get; set; }

        /// <summary>Instead, a range about each of X, Y and Z.</summary>
        public Vector3? AxisLower { get; set; }
        public Vector3? AxisUpper { get; set; }

        internal void Write(Writer writer, int field)
        {
            int start = writer.Begin(field);
            writer.Number(1, Lower);
            writer.Number(2, Upper);
            writer.Number(3, Velocity);
            writer.Vector(4, HingeAxis);
            writer.Number(5, Cone);
            writer.Vector(6, ConeAxis);
            writer.Vector(7, AxisLower);
            writer.Vector(8, AxisUpper);
            writer.End(start);
        }
    }

    /// <summary>What a rig's file does not say.</summary>
    public sealed class RigSetup
    {
        /// <summary>The default for Goal.Tip.</summary>
        public string Tip { get; set; }
        public bool IgnoreLimits { get; set; }

        /// <summary>By the joint's name.</summary>
        public Dictionary<string, Limit> Limits { get; } = new Dictionary<string, Limit>();

        internal void Write(Writer writer, int field)
        {
            int setup = writer.Begin(field);
            writer.Text(1, Tip);
            writer.Flag(2, IgnoreLimits);
            foreach (KeyValuePair<string, Limit> joint in Limits)
            {
                int limit = writer.Begin(3);
                writer.Text(1, joint.Key);
                joint.Value.Write(writer, 2);
                writer.End(limit);
            }
            writer.End(setup);
        }
    }
}
