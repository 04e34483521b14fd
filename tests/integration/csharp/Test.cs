using System;
using System.Linq;
using System.Numerics;
using System.Reflection;
using System.Threading;
using Ikd;

// Runs every public static method of the classes that its arguments name.
static class Test
{
    static int Main(string[] classes)
    {
        int count = 0, failures = 0;
        foreach (string name in classes)
        {
            foreach (MethodInfo test in Type.GetType(name, true)
                         .GetMethods(BindingFlags.Public | BindingFlags.Static))
            {
                count++;
                try
                {
                    test.Invoke(null, null);
                }
                catch (TargetInvocationException failure)
                {
                    Console.WriteLine($"{name}.{test.Name}: {failure.InnerException.Message}");
                    failures++;
                }
            }
        }
        Console.WriteLine(count > 0 && failures == 0 ? $"{count} passed" : "failed");
        return failures;
    }

    public static ClientOptions Options() => new ClientOptions {
        Address = Environment.GetEnvironmentVariable("IKD_SERVER")
    };

    public static Client Connect() => new Client(Options());

    public static Solve Reach(Rig arm) =>
        new Solve(new Problem(arm, new Goal { Position = new Vector3(0.35f, 0.1f, 0.4f) }));

    public static Vector3 Place(Client client, Rig rig, Pose pose, string link) =>
        client.Run(new Forward(rig, link) { Pose = pose }).Placements.Single().Position;

    public static Call Await(Client client)
    {
        Call call;
        while (!client.Poll(out call))
            Thread.Sleep(1);
        return call;
    }

    public static void Require(bool holds, string what)
    {
        if (!holds)
            throw new InvalidOperationException($"expected {what}");
    }

    public static void Equal<T>(T actual, T expected) => Require(Equals(actual, expected),
                                                                 $"{expected}, not {actual}");

    public static void Near(Vector3 actual, Vector3 expected, float tolerance = 1e-4f) =>
        Require(Vector3.Distance(actual, expected) <= tolerance, $"{expected}, not {actual}");

    public static T Throws<T>(Action action)
        where T : Exception
    {
        try
        {
            action();
        }
        catch (T thrown)
        {
            return thrown;
        }
        throw new InvalidOperationException($"expected {typeof(T).Name}");
    }

    public static void Fails(ErrorCode code, string cause, Action action)
    {
        IkException error = Throws<IkException>(action);
        Require(error.Code == code && error.Message.Contains(cause),
                $"{code} for \"{cause}\", not {error.Code}: {error.Message}");
    }

    // The bytes that 200 ticks allocate, after a few have let the buffers grow.
    public static long Garbage(Action tick)
    {
        for (int i = 0; i < 20; i++)
            tick();
        long before = GC.GetAllocatedBytesForCurrentThread();
        for (int i = 0; i < 200; i++)
            tick();
        return GC.GetAllocatedBytesForCurrentThread() - before;
    }
}
