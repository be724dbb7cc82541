package io.applyd.testing;

import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.fake.v1.ActAsRequest;
import io.applyd.fake.v1.BindClaimRequest;
import io.applyd.fake.v1.FailRequestsRequest;
import io.applyd.fake.v1.FakeServiceGrpc;
import io.applyd.fake.v1.MarkFailedRequest;
import io.applyd.fake.v1.MarkReadyRequest;
import io.applyd.fake.v1.ResetRequest;
import io.applyd.fake.v1.RestoreRequest;
import io.applyd.fake.v1.SetAutoReadyRequest;
import io.applyd.fake.v1.SnapshotRequest;
import io.applyd.fake.v1.TakeRightsRequest;
import io.applyd.fake.v1.TakeRightsResponse;
import io.applyd.fake.v1.TakeWritesRequest;
import io.applyd.fake.v1.TakeWritesResponse;
import io.applyd.fake.v1.Write;
import io.applyd.internal.Failures;
import io.applyd.v1.ObjectRef;
import io.grpc.Deadline;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * A running applyd with an empty fake cluster. The binary comes from APPLYD_BIN, the classpath, or else PATH.
 *
 * <p>No controller runs in the fake, so a test plays their part here. Those methods take what
 * {@link ApplydClient#reference} takes, and fail with an {@link ApplydException}.
 *
 * <p>The latest fake that is open is also the default cluster of this JVM, for fabric8 and for applyd's own clients.
 * Once none is open they reach nothing, until JUnit has finished the test class.
 */
public final class FakeCluster implements AutoCloseable {
  private static final long CONTROL_SECONDS = 60;

  private final FakeProcess process;
  private final ApplydClient client;

  private FakeCluster(FakeProcess process) {
    this.process = process;
    client = clientBuilder("test").build();
    DefaultCluster.add(process);
  }

  /**
   * Starts one and waits until it listens. It stops when it is closed or this JVM ends, even by a kill.
   *
   * @param flags more flags for {@code applyd serve}
   */
  public static FakeCluster start(String... flags) {
    try {
      return new FakeCluster(FakeProcess.start(List.of(flags)));
    } catch (IOException failure) {
      throw new UncheckedIOException(failure.getMessage(), failure);
    }
  }

  /** A client whose field manager is "test". It is closed with the fake. */
  public ApplydClient client() {
    return client;
  }

  /** Starts another client of this fake, which the caller closes. */
  public ApplydClient.Builder clientBuilder(String fieldManager) {
    return ApplydClient.builder(fieldManager).endpoint(endpoint());
  }

  /** The value for APPLYD_ENDPOINT. */
  public String endpoint() {
    return process.endpoint();
  }

  /** A kubeconfig with which any Kubernetes client can read, write and watch the fake cluster. */
  public Path kubeconfig() {
    return process.kubeconfig();
  }

  /** Returns the fake to its state at start. Snapshots stay. */
  public void reset() {
    control(stub -> stub.reset(ResetRequest.getDefaultInstance()));
  }

  /** Gives an object the status that its controller would on success. */
  public void markReady(Object object) {
    control(stub -> stub.markReady(MarkReadyRequest.newBuilder().setObject(client.reference(object)).build()));
  }

  /** Gives an object the status that its controller would on giving up. */
  public void markFailed(Object object, String message) {
    control(stub -> stub.markFailed(
        MarkFailedRequest.newBuilder().setObject(client.reference(object)).setMessage(message).build()));
  }

  /** Binds a PersistentVolumeClaim to a new volume, and gives that volume's name. */
  public String bindClaim(Object claim) {
    ObjectRef named = client.reference(claim);
    BindClaimRequest request =
        BindClaimRequest.newBuilder().setNamespace(named.getNamespace()).setName(named.getName()).build();
    return control(stub -> stub.bindClaim(request)).getVolumeName();
  }

  /** Makes the next matching requests to the Kubernetes API fail, whoever sends them. */
  public void failRequests(FailRequestsRequest failure) {
    control(stub -> stub.failRequests(failure));
  }

  /** From now on workloads become ready, Jobs complete and claims bind by themselves. */
  public void autoReady() {
    autoReady(true);
  }

  /** Turns {@link #autoReady()} on or off. */
  public void autoReady(boolean enabled) {
    control(stub -> stub.setAutoReady(SetAutoReadyRequest.newBuilder().setEnabled(enabled).build()));
  }

  /** Keeps all objects as they are now, for {@link #restore()}. */
  public void snapshot() {
    snapshot("");
  }

  /** Keeps all objects as they are now under a name. */
  public void snapshot(String name) {
    control(stub -> stub.snapshot(SnapshotRequest.newBuilder().setName(name).build()));
  }

  /** Returns to the snapshot without a name. */
  public void restore() {
    restore("");
  }

  /** Brings back a snapshot's objects with their uids, and removes all others. */
  public void restore(String name) {
    control(stub -> stub.restore(RestoreRequest.newBuilder().setName(name).build()));
  }

  /** Acts as a ServiceAccount of the namespace "default". */
  public void actAs(String serviceAccount) {
    actAs(serviceAccount, "default");
  }

  /** Puts applyd, and whoever uses the kubeconfig's current context, under the rights of this ServiceAccount. */
  public void actAs(String serviceAccount, String namespace) {
    // The server would take it for the administrator, and a test of rights would pass for nothing.
    if (serviceAccount.isEmpty()) {
      throw new IllegalArgumentException("actAs needs the name of a ServiceAccount");
    }
    control(stub ->
        stub.actAs(ActAsRequest.newBuilder().setServiceAccount(serviceAccount).setNamespace(namespace).build()));
  }

  /** Ends {@link #actAs}. */
  public void actAsAdministrator() {
    control(stub -> stub.actAs(ActAsRequest.getDefaultInstance()));
  }

  /**
   * The writes that clients have made since the last such call, oldest first.
   *
   * @throws IllegalStateException if there were more than the fake keeps
   */
  public List<Write> takeWrites() {
    TakeWritesResponse taken = control(stub -> stub.takeWrites(TakeWritesRequest.getDefaultInstance()));
    if (taken.getDropped() > 0) {
      throw new IllegalStateException("the fake has dropped " + taken.getDropped() + " writes: take them more often");
    }
    return taken.getWritesList();
  }

  /** Takes the rights, with roles that are named "operator". */
  public TakeRightsResponse takeRights() {
    return takeRights("operator");
  }

  /** The rights that have been used since the last such call, and as YAML the smallest roles that grant them. */
  public TakeRightsResponse takeRights(String roleName) {
    return control(stub -> stub.takeRights(TakeRightsRequest.newBuilder().setRoleName(roleName).build()));
  }

  private <T> T control(Function<FakeServiceGrpc.FakeServiceBlockingStub, T> call) {
    Deadline deadline = Deadline.after(CONTROL_SECONDS, TimeUnit.SECONDS);
    try {
      return call.apply(FakeServiceGrpc.newBlockingStub(client.channel()).withDeadline(deadline));
    } catch (StatusRuntimeException failure) {
      throw new ApplydException(Failures.of(failure.getStatus(), failure.getTrailers(), deadline, endpoint()));
    }
  }

  @Override
  public void close() {
    DefaultCluster.remove(process);
    client.close();
    process.close();
  }
}
