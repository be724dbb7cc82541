package io.applyd.josdk;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** At most one pending task for each key. While it is stopped, tasks are dropped. */
final class Timers {
  private final int threads;
  private final Map<String, Future<?>> pending = new HashMap<>();
  private ScheduledThreadPoolExecutor executor;

  Timers(int threads) {
    this.threads = threads;
  }

  synchronized void start() {
    executor = new ScheduledThreadPoolExecutor(threads, work -> {
      Thread thread = new Thread(work, "applyd-timer");
      thread.setDaemon(true);
      return thread;
    });
    executor.setRemoveOnCancelPolicy(true);
  }

  synchronized void stop() {
    if (executor != null) {
      executor.shutdownNow();
    }
    executor = null;
    pending.clear();
  }

  synchronized void set(String key, Duration pause, Runnable task) {
    cancel(key);
    if (executor != null) {
      pending.put(key, executor.schedule(task, pause.toMillis(), TimeUnit.MILLISECONDS));
    }
  }

  /** Also forgets a task that has run. */
  synchronized void cancel(String key) {
    Future<?> task = pending.remove(key);
    if (task != null) {
      task.cancel(false);
    }
  }
}
