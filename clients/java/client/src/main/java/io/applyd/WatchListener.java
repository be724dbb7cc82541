package io.applyd;

import io.applyd.v1.Health;
import io.applyd.v1.Trigger;

/**
 * Gets the events of a {@link Watch}, one at a time, on the watch's own thread.
 *
 * <p>The next event is read only once a method has returned. An exception from one ends the watch.
 */
@FunctionalInterface
public interface WatchListener {
  /** A set needs another apply: reconcile its owner. */
  void onTrigger(Trigger trigger);

  /** applyd has caught up with the cluster. It comes again after each gap. */
  default void onSynced() {}

  /** How applyd's own watches are doing. An unhealthy one with no kinds says that the stream was lost. */
  default void onHealth(Health health) {}

  /** With {@link WatchOptions#members}: an object's latest state, before any trigger that it leads to. */
  default void onMember(MemberEvent member) {}
}
