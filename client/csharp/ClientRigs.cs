using System;
using System.Collections.Generic;

namespace Ikd
{
    // The ways to get a rig. Each blocks, and throws an IkException if it fails.
    public sealed partial class Client
    {
        /// <summary>A rig of the server's folder by its name, or any that it has by its id.</summary>
        public Rig GetRig(string name) => Run(new RigCall(Wire.DescribeRig, to => to.Text(1, name))).Rig;

        /// <summary>
        /// Uploads a URDF, MJCF, glTF, GLB or BVH file. The files that it refers to, such as a glTF's
        /// buffers, are given by the names that it uses.
        /// </summary>
        public Rig LoadRig(byte[] content, RigSetup setup = null,
                           IReadOnlyDictionary<string, byte[]> files = null)
        {
            return Load(to => WriteFiles(to, content, files), setup);
        }

        /// <summary>Uploads a skeleton that has no file, such as an engine's.</summary>
        public Rig LoadSkeleton(IEnumerable<Link> bones, RigSetup setup = null)
        {
            return Load(to => WriteBones(to, bones), setup);
        }

        /// <summary>Makes a new rig by applying a setup to one that the server has.</summary>
        public Rig DeriveRig(Rig rig, RigSetup setup) => Load(to => to.Text(5, rig.Id), setup);

        Rig Load(Action<Writer> writeSource, RigSetup setup)
        {
            Action<Writer> writeSetup = to => setup?.Write(to, 6);
            return Run(new RigCall(Wire.LoadRig, writeSource + writeSetup)).Rig;
        }

        static void WriteFiles(Writer writer, byte[] content, IReadOnlyDictionary<string, byte[]> files)
        {
            writer.Blob(1, content);
            foreach (var file in files ?? new Dictionary<string, byte[]>())
            {
                int start = writer.Begin(2);
                writer.Text(1, file.Key);
                writer.Blob(2, file.Value);
                writer.End(start);
            }
        }

        // A bone is a link and a ball joint of the same name.
        static void WriteBones(Writer writer, IEnumerable<Link> bones)
        {
            foreach (Link bone in bones)
            {
                int link = writer.Begin(3);
                writer.Text(1, bone.Name);
                writer.Text(2, bone.Parent);
                bone.Local.Write(writer, 3);
                writer.End(link);

                int joint = writer.Begin(4);
                writer.Text(1, bone.Name);
                writer.Integer(2, (int)JointType.Ball);
                writer.Text(3, bone.Name);
                writer.End(joint);
            }
        }
    }

    internal sealed class RigCall : Call
    {
        readonly int field;
        readonly Action<Writer> write;

        public RigCall(int field, Action<Writer> write)
        {
            this.field = field;
            this.write = write;
        }

        public Rig Rig { get; private set; }

        internal override void Write(Writer writer)
        {
            int start = writer.Begin(field);
            write(writer);
            writer.End(start);
        }

        internal override void Read(Reader response, bool isLast)
        {
            Rig = new Rig(response.Require(Wire.Rig));
        }
    }
}
