using System.Buffers.Binary;
using System.Net;
using Google.Protobuf;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Server.Kestrel.Core;

namespace Applyd.Tests;

/// <summary>Answers every call with the same events and status, to do what the real sidecar never does.</summary>
internal sealed class ScriptedSidecar : IAsyncDisposable
{
    private readonly WebApplication _server;

    public ScriptedSidecar(Grpc.Core.StatusCode status, params ApplyResponse[] events)
    {
        var builder = WebApplication.CreateEmptyBuilder(new());
        builder.WebHost.UseKestrelCore().ConfigureKestrel(
            kestrel => kestrel.Listen(IPAddress.Loopback, 0, listener => listener.Protocols = HttpProtocols.Http2));
        _server = builder.Build();
        _server.Run(context => AnswerAsync(context, status, events));
        _server.StartAsync().GetAwaiter().GetResult();
        Client = new(new() { Endpoint = new Uri(_server.Urls.Single()).Authority, FieldManager = "test" });
    }

    public ApplydClient Client { get; }

    /// <summary>The headers of the latest call.</summary>
    public Dictionary<string, string> Headers { get; private set; } = [];

    /// <summary>The method and the encoded request of every call.</summary>
    public List<(string Method, byte[] Request)> Calls { get; } = [];

    public async ValueTask DisposeAsync()
    {
        Client.Dispose();
        await _server.DisposeAsync();
    }

    private async Task AnswerAsync(HttpContext context, Grpc.Core.StatusCode status, ApplyResponse[] events)
    {
        Headers = context.Request.Headers.ToDictionary(header => header.Key.ToLowerInvariant(), header => $"{header.Value}");
        using var body = new MemoryStream();
        await context.Request.Body.CopyToAsync(body);
        Calls.Add((Path.GetFileName(context.Request.Path.Value!), body.ToArray()[5..]));
        context.Response.ContentType = "application/grpc";
        foreach (var message in events.Select(response => response.ToByteArray()))
        {
            var prefix = new byte[5];
            BinaryPrimitives.WriteInt32BigEndian(prefix.AsSpan(1), message.Length);
            await context.Response.Body.WriteAsync((byte[])[.. prefix, .. message]);
        }

        context.Response.AppendTrailer("grpc-status", $"{(int)status}");
    }
}
