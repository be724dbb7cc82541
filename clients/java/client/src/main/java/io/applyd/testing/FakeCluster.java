package io.applyd.testing;

import io.applyd.ApplydClient;
import io.applyd.ApplydException;
import io.applyd.fake.v1.BindClaimRequest;
import io.applyd.fake.v1.FailRequestsRequest;
import io.applyd.fake.v1.FakeServiceGrpc;
import io.applyd.fake.v1.MarkFailedRequest;
import io.applyd.fake.v1.MarkReadyRequest;
import io.applyd.fake.v1.ResetRequest;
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
 */
public final class FakeCluster implements AutoCloseable {
  private static final long CONTROL_SECONDS = 60;

  private final FakeProcess process;
  private final ApplydClient client;

  private FakeCluster(FakeProcess process) {
    this.process = process;
    client = clientBuilder("test").build();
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

  /** Removes every object but the initial namespaces, and every pending failure. */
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
    client.close();
    process.close();
  }
}
