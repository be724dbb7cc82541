namespace Applyd;

/// <summary>The applyd that a client calls: one at a fixed endpoint, or a child.</summary>
internal interface ISidecar : IDisposable
{
    /// <summary>The connection for the next call. Other calls may share the task, so none can cancel it.</summary>
    /// <exception cref="Processes.StartException">A child did not start.</exception>
    Task<Connection> ConnectAsync();
}
