package io.applyd;

import io.applyd.v1.WatchRequest;
import java.util.List;
import java.util.Objects;

/** Which sets a {@link Watch} covers. It has no timeout, since a watch has no deadline. */
public final class WatchOptions {
  // The other fields come with the call, and need no feature of their own.
  private final WatchRequest.Builder request = WatchRequest.newBuilder().addRequiredFeatures("watch");
  private String fieldManager;

  /** The manager whose calls with prune are covered, in place of the client's. */
  public WatchOptions fieldManager(String fieldManager) {
    this.fieldManager = Objects.requireNonNull(fieldManager, "fieldManager");
    return this;
  }

  /** Only the sets that live in these namespaces. The default is all that applyd's rights allow. */
  public WatchOptions namespaces(String... namespaces) {
    request.addAllNamespaces(List.of(namespaces));
    return this;
  }

  /** Only the sets of owners of this kind, such as "Site.example.com". Each such owner gets a RESYNC at the start. */
  public WatchOptions ownerKind(String ownerKind) {
    request.setOwnerKind(ownerKind);
    return this;
  }

  /** Also sends the objects themselves, to {@link WatchListener#onMember}. */
  public WatchOptions members(boolean members) {
    request.setMembers(members);
    return this;
  }

  /** Says that nobody reconciles on these triggers. Calls then read and advise as they do without a watch. */
  public WatchOptions observeOnly(boolean observeOnly) {
    request.setObserveOnly(observeOnly);
    return this;
  }

  /**
   * Begins with no RESYNC, for a framework that reconciles every owner by itself after {@link Watch#awaitSynced}.
   * A reconnect after the first Synced still triggers every set.
   */
  public WatchOptions skipInitialResync(boolean skipInitialResync) {
    request.setSkipInitialResync(skipInitialResync);
    return this;
  }

  /** Fails as UNSUPPORTED unless applyd lists these features. */
  public WatchOptions requiredFeatures(String... features) {
    request.addAllRequiredFeatures(List.of(features));
    return this;
  }

  WatchRequest request(String defaultManager) {
    return request.clone().setFieldManager(Objects.requireNonNullElse(fieldManager, defaultManager)).build();
  }
}
