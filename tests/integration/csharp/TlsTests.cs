using System.IO;
using Ikd;
using static Test;

// Through the HAProxy of deploy/cluster.h.
static class TlsTests
{
    static Status SolveWith(string caFile, string token)
    {
        ClientOptions options = Options();
        options.CaFile = caFile;
        options.Token = token;
        using (var client = new Client(options))
        {
            return client.Run(Reach(client.GetRig("spherical_wrist"))).Solution.Status;
        }
    }

    public static void TheCertificateAndTheTokenAreChecked()
    {
        string token = File.ReadAllText("token");
        Equal(SolveWith("ca.pem", token), Status.Reached);
        Fails(ErrorCode.Untrusted, "certificate", () => SolveWith("stranger.pem", token));
        Fails(ErrorCode.Unauthenticated, "token", () => SolveWith("ca.pem", null));
    }
}
