package io.applyd;

import com.google.protobuf.Message;
import io.applyd.Connection.Delivery;
import io.applyd.v1.ApplyRequest;
import io.applyd.v1.ApplyResponse;
import io.applyd.v1.ApplyServiceGrpc;
import io.applyd.v1.DeleteRequest;
import io.applyd.v1.DeleteResponse;
import io.applyd.v1.Edit;
import io.applyd.v1.ExtractRequest;
import io.applyd.v1.FinalizeRequest;
import io.applyd.v1.GetInfoRequest;
import io.applyd.v1.GetInfoResponse;
import io.applyd.v1.PatchRequest;
import io.grpc.MethodDescriptor;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * The calls of {@link ApplydClient}, as futures. Get one from {@link ApplydClient#async}.
 *
 * <p>A failure completes the future with an {@link ApplydException}, and cancelling the future cancels the call.
 * Arguments are read before a method returns. Listeners run on gRPC's threads, one event at a time.
 */
public final class ApplydAsyncClient {
  private final Connection connection;
  private final Codec codec;
  private final String fieldManager;
  private final Duration timeout;
  private final Delivery delivery;

  ApplydAsyncClient(Connection connection, Codec codec, String fieldManager, Duration timeout, Delivery delivery) {
    this.connection = connection;
    this.codec = codec;
    this.fieldManager = fieldManager;
    this.timeout = timeout;
    this.delivery = delivery;
  }

  /** See {@link ApplydClient#apply(Collection)}. */
  public CompletableFuture<Outcome> apply(Collection<?> objects) {
    return apply(objects, new ApplyOptions());
  }

  /** See {@link ApplydClient#apply(Collection, ApplyOptions)}. */
  public CompletableFuture<Outcome> apply(Collection<?> objects, ApplyOptions options) {
    return applyEvents(objects, options, event -> {});
  }

  /** See {@link ApplydClient#applyEvents}. */
  public CompletableFuture<Outcome> applyEvents(
      Collection<?> objects, ApplyOptions options, Consumer<? super ApplyResponse> listener) {
    return send(Item.flatten(objects), options.request(fieldManager, codec), options, listener);
  }

  /** See {@link ApplydClient#applyStatus(Object, Collection)}. */
  public CompletableFuture<Outcome> applyStatus(Object object, Collection<?> conditions) {
    return applyStatus(object, conditions, Map.of(), new StatusOptions());
  }

  /** See {@link ApplydClient#applyStatus(Object, Collection, Object, StatusOptions)}. */
  public CompletableFuture<Outcome> applyStatus(
      Object object, Collection<?> conditions, Object status, StatusOptions options) {
    Item item = StatusManifest.of(object, conditions, status, codec);
    return send(List.of(item), options.request(object, fieldManager, codec), options, event -> {});
  }

  /** See {@link ApplydClient#delete(Collection)}. */
  public CompletableFuture<Outcome> delete(Collection<?> objects) {
    return delete(objects, new DeleteOptions());
  }

  /** See {@link ApplydClient#delete(Collection, DeleteOptions)}. */
  public CompletableFuture<Outcome> delete(Collection<?> objects, DeleteOptions options) {
    return deleteEvents(objects, options, event -> {});
  }

  /** See {@link ApplydClient#deleteEvents}. */
  public CompletableFuture<Outcome> deleteEvents(
      Collection<?> objects, DeleteOptions options, Consumer<? super DeleteResponse> listener) {
    DeleteRequest.Builder request = options.request(codec);
    Item.flatten(objects).forEach(item -> item.addTo(request, codec));
    Duration limit = options.timeoutOr(timeout.plus(Durations.fromProto(request.getWait())));
    return call(ApplyServiceGrpc.getDeleteMethod(), request, options, limit, Recorder.forDelete(codec, listener));
  }

  /** See {@link ApplydClient#finalize(Object)}. */
  public CompletableFuture<Outcome> finalize(Object owner) {
    return finalize(owner, new FinalizeOptions());
  }

  /** See {@link ApplydClient#finalize(Object, FinalizeOptions)}. */
  public CompletableFuture<Outcome> finalize(Object owner, FinalizeOptions options) {
    FinalizeRequest.Builder request = options.request(fieldManager).setOwner(codec.reference(owner));
    return call(ApplyServiceGrpc.getFinalizeMethod(), request, options, options.timeoutOr(timeout),
        Recorder.forFinalize(codec));
  }

  /** See {@link ApplydClient#patch(Object, Patch)}. */
  public CompletableFuture<Patched> patch(Object object, Patch patch) {
    return patch(object, patch, new PatchOptions());
  }

  /** See {@link ApplydClient#patch(Object, Patch, PatchOptions)}. */
  public CompletableFuture<Patched> patch(Object object, Patch patch, PatchOptions options) {
    PatchRequest.Builder request = options.request(fieldManager).setObject(codec.reference(object));
    patch.addTo(request, codec);
    return send(request, options);
  }

  /** See {@link ApplydClient#edit(Object, Object)}. */
  public CompletableFuture<Patched> edit(Object original, Object modified) {
    return edit(original, modified, new PatchOptions());
  }

  /** See {@link ApplydClient#edit(Object, Object, PatchOptions)}. */
  public CompletableFuture<Patched> edit(Object original, Object modified, PatchOptions options) {
    if (original == modified && !(original instanceof String)) {
      throw new IllegalArgumentException("original and modified are the same instance: make the changes in a copy");
    }
    Edit.Builder edit = Edit.newBuilder().setOriginal(codec.text(original)).setModified(codec.text(modified));
    return send(options.request(fieldManager).setEdit(edit), options);
  }

  /** See {@link ApplydClient#extract(Object)}. */
  public CompletableFuture<Extracted> extract(Object object) {
    return extract(object, new ExtractOptions());
  }

  /** See {@link ApplydClient#extract(Object, ExtractOptions)}. */
  public CompletableFuture<Extracted> extract(Object object, ExtractOptions options) {
    ExtractRequest.Builder request = options.request(fieldManager).setObject(codec.reference(object));
    return call(ApplyServiceGrpc.getExtractMethod(), request, options, options.timeoutOr(timeout),
        Receiver.unary(response -> new Extracted(response, codec)));
  }

  /** See {@link ApplydClient#watch(WatchListener)}. */
  public Watch watch(WatchListener listener) {
    return watch(new WatchOptions(), listener);
  }

  /** See {@link ApplydClient#watch(WatchOptions, WatchListener)}. */
  public Watch watch(WatchOptions options, WatchListener listener) {
    return Watch.start(connection, codec, options.request(fieldManager), Objects.requireNonNull(listener, "listener"));
  }

  /** See {@link ApplydClient#info()}. */
  public CompletableFuture<GetInfoResponse> info() {
    return info(new InfoOptions());
  }

  /** See {@link ApplydClient#info(InfoOptions)}. */
  public CompletableFuture<GetInfoResponse> info(InfoOptions options) {
    return infoWith(options.moreFeatures(), options.timeoutOr(timeout));
  }

  private CompletableFuture<GetInfoResponse> infoWith(Collection<String> features, Duration limit) {
    return connection.call(CompletableFuture.completedFuture(null), ApplyServiceGrpc.getGetInfoMethod(),
        GetInfoRequest.getDefaultInstance(), limit, delivery, Features.requiring(features));
  }

  @SuppressWarnings("unchecked") // Each caller passes the builder of its method's request.
  private <Q, R, T> CompletableFuture<T> call(MethodDescriptor<Q, R> method, Message.Builder request,
      Options<?> options, Duration limit, Receiver<R, T> receiver) {
    Set<String> required = Features.declare(request, options.moreFeatures());
    CompletableFuture<?> check = Features.FIRST_RELEASE.containsAll(required)
        ? CompletableFuture.completedFuture(null)
        : infoWith(required, limit);
    return connection.call(check, method, (Q) request.build(), limit, delivery, receiver);
  }

  private CompletableFuture<Outcome> send(
      List<Item> items, ApplyRequest.Builder request, Options<?> options, Consumer<? super ApplyResponse> listener) {
    items.forEach(item -> request.addManifests(item.manifest(codec)));
    Duration limit = options.timeoutOr(timeout.plus(Durations.fromProto(request.getWait())));
    return call(ApplyServiceGrpc.getApplyMethod(), request, options, limit, Recorder.forApply(codec, listener));
  }

  private CompletableFuture<Patched> send(PatchRequest.Builder request, PatchOptions options) {
    return call(ApplyServiceGrpc.getPatchMethod(), request, options, options.timeoutOr(timeout),
        Receiver.unary(response -> new Patched(response, codec)));
  }
}
