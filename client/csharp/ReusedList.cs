using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;

namespace Ikd
{
    internal interface IReadable
    {
        void Read(Reader reader);
    }

    /// <summary>The messages of a repeated field, in objects that are kept for the next answer.</summary>
    internal sealed class ReusedList<T> : IReadOnlyList<T>
        where T : IReadable
    {
        readonly List<T> items = new List<T>();
        readonly Func<T> create;

        public ReusedList(Func<T> create)
        {
            this.create = create;
        }

        public int Count { get; private set; }

        public T this[int index] =>
            index < Count ? items[index] : throw new ArgumentOutOfRangeException(nameof(index));

        public void Read(Reader reader, int field)
        {
            for (Count = 0; reader.Find(field); Count++)
            {
                if (Count == items.Count)
                    items.Add(create());
                items[Count].Read(reader.Message);
            }
        }

        public IEnumerator<T> GetEnumerator() => items.Take(Count).GetEnumerator();
        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }
}
