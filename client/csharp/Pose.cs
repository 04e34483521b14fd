using System.Collections.Generic;

namespace Ikd
{
    /// <summary>The rest pose, overlaid by the clip at Time, overlaid by the values.</summary>
    public sealed class Pose
    {
        /// <summary>Those that have values. Empty: all, in the order of Rig.Joints.</summary>
        public List<string> Joints { get; } = new List<string>();

        /// <summary>Each joint's, one after another. A bone has its local rotation: x, y, z, w.</summary>
        public List<double> Values { get; } = new List<double>();
        public string Clip { get; set; }
        public double? Time { get; set; }
        public List<string> Translated { get; } = new List<string>();
        public List<double> Translations { get; } = new List<double>();
        public List<string> Scaled { get; } = new List<string>();
        public List<double> Scales { get; } = new List<double>();

        internal void Write(Writer writer, int field)
        {
            int start = writer.Begin(field);
            writer.Texts(1, Joints);
            writer.Numbers(2, Values);
            writer.Text(3, Clip);
            writer.Number(4, Time);
            writer.Texts(5, Translated);
            writer.Numbers(6, Translations);
            writer.Texts(7, Scaled);
            writer.Numbers(8, Scales);
            writer.End(start);
        }

        internal void Read(Reader reader)
        {
            reader.CopyNames(1, Joints);
            reader.CopyNumbers(2, Values);
            reader.CopyNames(5, Translated);
            reader.CopyNumbers(6, Translations);
            reader.CopyNames(7, Scaled);
            reader.CopyNumbers(8, Scales);
            Clip = reader.TextOf(3, Clip);
            Time = reader.NumberOf(4);
        }
    }
}
