using System.Buffers.Binary;
using System.Net;
using Google.Protobuf;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Server.Kestrel.Core;

namespace Applyd.Tests;

/// <summary>Answers calls with given events and a status, to do what the real sidecar never does.</summary>
internal sealed class ScriptedSidecar : IAsyncDisposable
{
    private readonly WebApplication _server;
    private readonly TaskCompletionSource _cancelled = new(TaskCreationOptions.RunContinuationsAsynchronously);

    public ScriptedSidecar(Grpc.Core.StatusCode status, params ApplyResponse[] events)
        : this(_ => new(status, events))
    {
    }

    /// <summary>The script gets each call's method.</summary>
    public ScriptedSidecar(Func<string, Answer> script)
    {
        var builder = WebApplication.CreateEmptyBuilder(new());
        builder.WebHost.UseKestrelCore().ConfigureKestrel(
            kestrel => kestrel.Listen(IPAddress.Loopback, 0, listener => listener.Protocols = HttpProtocols.Http2));
        _server = builder.Build();
        _server.Run(context => AnswerAsync(context, script));
        _server.StartAsync().GetAwaiter().GetResult();
        Client = new(new() { Endpoint = new Uri(_server.Urls.Single()).Authority, FieldManager = "test" });
    }

    public ApplydClient Client { get; }

    /// <summary>The headers of the latest call.</summary>
    public Dictionary<string, string> Headers { get; private set; } = [];

    /// <summary>The method and the encoded request of every call.</summary>
    public List<(string Method, byte[] Request)> Calls { get; } = [];

    /// <summary>Completes when the client has cancelled a call that was left open.</summary>
    public Task Cancelled => _cancelled.Task;

    public async ValueTask DisposeAsync()
    {
        Client.Dispose();
        await _server.DisposeAsync();
    }

    private async Task AnswerAsync(HttpContext context, Func<string, Answer> script)
    {
        Headers = context.Request.Headers.ToDictionary(header => header.Key.ToLowerInvariant(), header => $"{header.Value}");
        using var body = new MemoryStream();
        await context.Request.Body.CopyToAsync(body);
        var method = Path.GetFileName(context.Request.Path.Value!);
        Calls.Add((method, body.ToArray()[5..]));
        var answer = script(method);
        context.Response.ContentType = "application/grpc";
        foreach (var message in answer.Events.Select(response => response.ToByteArray()))
        {
            var prefix = new byte[5];
            BinaryPrimitives.WriteInt32BigEndian(prefix.AsSpan(1), message.Length);
            await context.Response.Body.WriteAsync((byte[])[.. prefix, .. message]);
        }

        if (answer.Status is null)
        {
            await Task.Delay(Timeout.Infinite, context.RequestAborted).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
            _cancelled.TrySetResult();
            return;
        }

        context.Response.AppendTrailer("grpc-status", $"{(int)answer.Status}");
        if (answer.Error is not null)
        {
            context.Response.AppendTrailer("applyd-error-bin", Convert.ToBase64String(answer.Error.ToByteArray()));
        }
    }
}

/// <summary>Without a status, the call stays open until the client cancels it.</summary>
internal sealed record Answer(Grpc.Core.StatusCode? Status, params IMessage[] Events)
{
    public ApplyError? Error { get; init; }
}
