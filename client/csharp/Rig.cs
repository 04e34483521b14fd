using System;
using System.Collections.Generic;
using System.Linq;

namespace Ikd
{
    /// <summary>A robot's link or a skeleton's bone.</summary>
    public sealed class Link
    {
        public string Name { get; set; }

        /// <summary>Null for a root.</summary>
        public string Parent { get; set; }

        /// <summary>Relative to the parent, at rest.</summary>
        public Placement Local { get; set; }

        internal static Link Read(Reader reader) => new Link { Name = reader.TextOf(1),
                                                               Parent = reader.TextOf(2),
                                                               Local = Placement.Read(reader.MessageOf(3)) };
    }

    public enum JointType
    {
        Unknown = 0,
        Revolute = 1,
        Continuous = 2,
        Prismatic = 3,
        Ball = 4,
        Floating = 5,
        Planar = 6,
    }

    public sealed class Joint
    {
        internal Joint(Reader reader)
        {
            var rest = new List<double>();
            reader.CopyNumbers(7, rest);
            Name = reader.TextOf(1);
            Type = (JointType)reader.IntegerOf(2);
            Link = reader.TextOf(3);
            Rest = rest;
        }

        public string Name { get; }
        public JointType Type { get; }

        /// <summary>The link that it moves.</summary>
        public string Link { get; }

        /// <summary>Its values at rest, and so their number in a pose: 1 for a hinge, 4 for a bone.</summary>
        public IReadOnlyList<double> Rest { get; }
    }

    public sealed class Clip
    {
        internal Clip(Reader reader)
        {
            Name = reader.TextOf(1);
            Duration = reader.NumberOf(2) ?? 0;
        }

        public string Name { get; }

        /// <summary>In seconds. A clip does not loop by itself: later times give its last pose.</summary>
        public double Duration { get; }
    }

    /// <summary>A robot or a character that a server has compiled.</summary>
    public sealed class Rig
    {
        readonly Dictionary<string, Joint> jointsByName;

        internal Rig(Reader reader)
        {
            var warnings = new List<string>();
            reader.CopyNames(8, warnings);
            Id = reader.TextOf(1);
            Links = reader.MessagesOf(3).Select(Link.Read).ToArray();
            Joints = reader.MessagesOf(4).Select(joint => new Joint(joint)).ToArray();
            Clips = reader.MessagesOf(6).Select(clip => new Clip(clip)).ToArray();
            Tip = reader.TextOf(7);
            Warnings = warnings;
            JointNames = Joints.Select(joint => joint.Name).ToArray();
            jointsByName = Joints.ToDictionary(joint => joint.Name);
        }

        public string Id { get; }

        /// <summary>Parents first.</summary>
        public IReadOnlyList<Link> Links { get; }

        /// <summary>The independent movable joints, in the order of a full pose.</summary>
        public IReadOnlyList<Joint> Joints { get; }
        public IReadOnlyList<Clip> Clips { get; }

        /// <summary>The default for Goal.Tip, or null.</summary>
        public string Tip { get; }

        /// <summary>What its file holds that is doubtful or not applied.</summary>
        public IReadOnlyList<string> Warnings { get; }

        internal IReadOnlyList<string> JointNames { get; }

        /// <exception cref="ArgumentException">None of its Joints has that name.</exception>
        public Joint GetJoint(string name)
        {
            Joint joint;
            if (!jointsByName.TryGetValue(name, out joint))
                throw new ArgumentException($"the rig has no joint \"{name}\"", nameof(name));
            return joint;
        }
    }
}
