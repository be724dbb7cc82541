package io.applyd;

import static io.applyd.Blocking.await;

import io.applyd.Connection.Delivery;
import io.applyd.v1.ApplyResponse;
import io.applyd.v1.DeleteResponse;
import io.applyd.v1.GetInfoResponse;
import io.applyd.v1.ObjectRef;
import io.grpc.Channel;
import java.time.Duration;
import java.util.Collection;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * A blocking client of applyd. Make one for the whole application: it is safe for many threads.
 *
 * <p>It connects at the first call, and a call waits for a sidecar that is still starting. A call that fails throws
 * an {@link ApplydException}. Interrupting the thread cancels the call, which then throws a
 * {@link java.util.concurrent.CancellationException}.
 */
public final class ApplydClient implements Applier, AutoCloseable {
  private final Connection connection;
  private final Codec codec;
  private final ApplydAsyncClient async;
  /** For the blocking calls, whose futures and listeners run none of the application's code. */
  private final ApplydAsyncClient direct;

  private ApplydClient(Builder builder) {
    codec = builder.serializer == null ? Codec.byDefault() : new Codec(builder.serializer);
    connection = new Connection(builder.spawn == null
        ? new SidecarLink(Objects.requireNonNullElseGet(builder.endpoint, Endpoint::fromEnvironment))
        : new SpawnLink(builder.spawn.arguments()));
    async = new ApplydAsyncClient(connection, codec, builder.fieldManager, builder.timeout, Delivery.POOL);
    direct = new ApplydAsyncClient(connection, codec, builder.fieldManager, builder.timeout, Delivery.DIRECT);
  }

  /** A client with every default, whose fields are owned under this name. */
  public static ApplydClient create(String fieldManager) {
    return builder(fieldManager).build();
  }

  /** Starts a client whose fields are owned under this name. */
  public static Builder builder(String fieldManager) {
    return new Builder(fieldManager);
  }

  /** Applies with the default options. */
  @Override
  public Outcome apply(Collection<?> objects) {
    return await(direct.apply(objects));
  }

  /** Makes the cluster hold these objects or {@link Item}s, in any order. Nulls and empty Optionals are skipped. */
  @Override
  public Outcome apply(Collection<?> objects, ApplyOptions options) {
    return await(direct.apply(objects, options));
  }

  /** Applies, and hands each event to the listener on this thread. An exception from it cancels the call. */
  public Outcome applyEvents(Collection<?> objects, ApplyOptions options, Consumer<? super ApplyResponse> listener) {
    return Blocking.<ApplyResponse>relay(events -> direct.applyEvents(objects, options, events), listener);
  }

  /** Applies a status that holds only these conditions. */
  @Override
  public Outcome applyStatus(Object object, Collection<?> conditions) {
    return await(direct.applyStatus(object, conditions));
  }

  /**
   * Applies a status to an object. As in any apply, what this manager set before and now leaves out is removed.
   *
   * @param object gives its identity, uid and generation; nothing else of it is sent, not even its own status
   * @param conditions {@link Condition}s, models or maps; one without an observedGeneration gets the object's
   * @param status the other fields of the status, as a model or a Map
   */
  @Override
  public Outcome applyStatus(Object object, Collection<?> conditions, Object status, StatusOptions options) {
    return await(direct.applyStatus(object, conditions, status, options));
  }

  /** Deletes with the default options. */
  @Override
  public Outcome delete(Collection<?> objects) {
    return await(direct.delete(objects));
  }

  /** Deletes objects, {@link Item}s or {@link ObjectRef}s. A uid or resourceVersion in one is a precondition. */
  @Override
  public Outcome delete(Collection<?> objects, DeleteOptions options) {
    return await(direct.delete(objects, options));
  }

  /** Deletes, and hands each event to the listener on this thread. An exception from it cancels the call. */
  public Outcome deleteEvents(Collection<?> objects, DeleteOptions options, Consumer<? super DeleteResponse> listener) {
    return Blocking.<DeleteResponse>relay(events -> direct.deleteEvents(objects, options, events), listener);
  }

  /** Finalizes with the default options. */
  @Override
  public Outcome finalize(Object owner) {
    return await(direct.finalize(owner));
  }

  /**
   * Removes what was applied with prune for an owner that is being deleted. It never waits: call it again after
   * {@link Outcome#retryAfter}, and remove the owner's finalizer once it is {@link Outcome#ready}.
   */
  @Override
  public Outcome finalize(Object owner, FinalizeOptions options) {
    return await(direct.finalize(owner, options));
  }

  /** Patches with the default options. */
  public Patched patch(Object object, Patch patch) {
    return await(direct.patch(object, patch));
  }

  /** Changes part of an object. Its uid is a precondition, and so is the resourceVersion of an {@link ObjectRef}. */
  public Patched patch(Object object, Patch patch, PatchOptions options) {
    return await(direct.patch(object, patch, options));
  }

  /** Edits with the default options. */
  public Patched edit(Object original, Object modified) {
    return await(direct.edit(original, modified));
  }

  /** Sends only the difference between an object as it was read and a changed copy of it. */
  public Patched edit(Object original, Object modified, PatchOptions options) {
    return await(direct.edit(original, modified, options));
  }

  /** Extracts this client's own fields. */
  public Extracted extract(Object object) {
    return await(direct.extract(object));
  }

  /** Reads the fields that one manager has applied to an object or {@link ObjectRef}, and who owns the rest. */
  public Extracted extract(Object object, ExtractOptions options) {
    return await(direct.extract(object, options));
  }

  /** Watches every set of this client's field manager. */
  public Watch watch(WatchListener listener) {
    return async.watch(listener);
  }

  /**
   * Tells the listener whenever a set that was applied with prune needs another apply, until the watch is closed.
   * Meanwhile an apply that changes nothing costs no request. It returns at once: see {@link Watch#awaitSynced}.
   */
  public Watch watch(WatchOptions options, WatchListener listener) {
    return async.watch(options, listener);
  }

  /** Asks for the description with the default options. */
  public GetInfoResponse info() {
    return await(direct.info());
  }

  /** Describes applyd and its cluster. Like every call, it waits for the sidecar to start. */
  public GetInfoResponse info(InfoOptions options) {
    return await(direct.info(options));
  }

  /** Names an object by its identity and uid. It makes no call. */
  public ObjectRef reference(Object object) {
    return codec.reference(object);
  }

  /** The same calls as futures, on the same connection. */
  public ApplydAsyncClient async() {
    return async;
  }

  /** The connection, for the generated stubs. */
  public Channel channel() {
    return connection.channel();
  }

  /** Drops the connection, and ends a spawned applyd. Calls in flight fail as UNAVAILABLE, and watches end. */
  @Override
  public void close() {
    connection.close();
  }

  /** The settings of a client. */
  public static final class Builder {
    private final String fieldManager;
    private Endpoint endpoint;
    private SpawnOptions spawn;
    private Duration timeout = Duration.ofSeconds(60);
    private Serializer serializer;

    private Builder(String fieldManager) {
      this.fieldManager = Objects.requireNonNull(fieldManager, "fieldManager");
    }

    /** {@code unix:///path} or a loopback {@code host:port}. Unset or blank: APPLYD_ENDPOINT, or 127.0.0.1:50051. */
    public Builder endpoint(String endpoint) {
      this.endpoint = endpoint.isBlank() ? null : Endpoint.parse(endpoint);
      return this;
    }

    /** Spawns with the default options. */
    public Builder spawn() {
      return spawn(new SpawnOptions());
    }

    /**
     * Runs a private applyd in place of a sidecar, and ignores APPLYD_ENDPOINT. It starts at the first call, starts
     * again if it has died, and ends with the client or the JVM.
     */
    public Builder spawn(SpawnOptions options) {
      spawn = Objects.requireNonNull(options, "options");
      return this;
    }

    /** How long a call may take, on top of its wait. The default is 60 seconds. */
    public Builder timeout(Duration timeout) {
      this.timeout = Objects.requireNonNull(timeout);
      return this;
    }

    /** Converts model objects. The default is a {@link Fabric8Serializer}, if the application has fabric8. */
    public Builder serializer(Serializer serializer) {
      this.serializer = Objects.requireNonNull(serializer);
      return this;
    }

    /** Makes the client, without connecting or starting anything. */
    public ApplydClient build() {
      if (spawn != null && endpoint != null) {
        throw new IllegalStateException("a client takes either spawn or an endpoint, not both");
      }
      return new ApplydClient(this);
    }
  }
}
