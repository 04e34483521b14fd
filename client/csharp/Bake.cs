using System.Collections.Generic;

namespace Ikd
{
    public enum BakeEventKind
    {
        Unknown = 0,
        Missed = 1,
        OverSpeed = 2,
        Jump = 3,
        NearSingular = 4,
        AtLimit = 5,
    }

    /// <summary>A run of frames that a person should look at. ikd.proto's Event defines each field.</summary>
    public sealed class BakeEvent
    {
        internal BakeEvent(Reader reader)
        {
            Kind = (BakeEventKind)reader.IntegerOf(1);
            FirstFrame = (int)reader.IntegerOf(2);
            LastFrame = (int)reader.IntegerOf(3);
            Joint = reader.TextOf(4);
            Goal = (int)reader.IntegerOf(5);
            Miss = (Miss)reader.IntegerOf(6);
            Worst = reader.NumberOf(7) ?? 0;
            Limit = reader.NumberOf(8) ?? 0;
            ByRotation = reader.IntegerOf(9) != 0;
        }

        public BakeEventKind Kind { get; }
        public int FirstFrame { get; }
        public int LastFrame { get; }

        /// <summary>Null if it is about no joint.</summary>
        public string Joint { get; }
        public int Goal { get; }
        public Miss Miss { get; }

        /// <summary>The run's worst figure. Limit is the bound that it has passed.</summary>
        public double Worst { get; }
        public double Limit { get; }

        /// <summary>Of a miss: those two are the rotation's, in radians, and not lengths.</summary>
        public bool ByRotation { get; }
    }

    /// <summary>The frames of a shot, a row each, solved as one continuous motion.</summary>
    public sealed class Bake : Batch
    {
        public Bake(Problem problem, int count) : base(problem, count) {}

        public double? Fps { get; set; }

        /// <summary>Choose the first frame's pose so that the whole shot can be followed.</summary>
        public bool Plan { get; set; }

        /// <summary>Of the latest answer. The list is valid until the bake is sent.</summary>
        public IReadOnlyList<BakeEvent> Events => Answer.Events;

        internal override void WriteCall(Writer writer)
        {
            int start = writer.Begin(Wire.Bake);
            WriteRows(writer, 1);
            writer.Number(2, Fps);
            writer.Flag(3, Plan);
            writer.End(start);
        }
    }
}
