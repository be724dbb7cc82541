package io.applyd.scenarios;

import io.applyd.MemberEvent;
import io.applyd.WatchListener;
import io.applyd.v1.Health;
import io.applyd.v1.Synced;
import io.applyd.v1.Trigger;
import io.applyd.v1.TriggerCause;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Predicate;

/** The events of a watch, for a test to wait on. */
class Heard implements WatchListener {
  static final Synced SYNCED = Synced.getDefaultInstance();
  static final Health LOST = Health.getDefaultInstance();

  final BlockingQueue<Object> events = new LinkedBlockingQueue<>();

  @Override
  public void onTrigger(Trigger trigger) {
    events.add(trigger);
  }

  @Override
  public void onSynced() {
    events.add(SYNCED);
  }

  @Override
  public void onHealth(Health health) {
    events.add(health);
  }

  @Override
  public void onMember(MemberEvent member) {
    events.add(member);
  }

  Object next() throws InterruptedException {
    return events.take();
  }

  /** Skips events until one matches. */
  <T> T next(Class<T> type, Predicate<T> wanted) throws InterruptedException {
    while (true) {
      Object event = next();
      if (type.isInstance(event) && wanted.test(type.cast(event))) {
        return type.cast(event);
      }
    }
  }

  Trigger trigger(TriggerCause cause) throws InterruptedException {
    return next(Trigger.class, trigger -> trigger.getCause() == cause);
  }
}
