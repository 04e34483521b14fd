namespace Ikd
{
    internal enum WireType
    {
        Varint = 0,
        Fixed64 = 1,
        Sized = 2,
        Fixed32 = 5,
    }

    /// <summary>The numbers of the envelope's fields.</summary>
    internal static class Wire
    {
        // Of Request.
        public const int Budget = 2;
        public const int LoadRig = 11;
        public const int DescribeRig = 12;
        public const int Forward = 13;
        public const int Solve = 14;
        public const int FindSolutions = 15;
        public const int Batch = 16;
        public const int Bake = 17;
        public const int Cancel = 18;

        // Of Response.
        public const int Error = 10;
        public const int Rig = 12;
        public const int Transforms = 13;
        public const int Solution = 14;
        public const int Solutions = 15;
        public const int Table = 16;
    }
}
