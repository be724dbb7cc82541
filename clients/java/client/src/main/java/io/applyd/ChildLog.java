package io.applyd;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Passes a child's standard error on to ours, and keeps the last lines. */
final class ChildLog {
  /** Enough for a complaint about a flag, which the usage follows. */
  private static final int KEPT_LINES = 5;
  private static final long END_SECONDS = 5;

  private final Deque<String> last = new ArrayDeque<>();
  private final CompletableFuture<Void> ended = new CompletableFuture<>();

  ChildLog(Process process) {
    Threads.start("applyd-log", () -> relay(process));
  }

  /** For a child that has exited. The wait is bounded, since a plugin that it ran may hold the pipe open. */
  String lastLines() {
    ended.completeOnTimeout(null, END_SECONDS, TimeUnit.SECONDS).join();
    synchronized (last) {
      return last.isEmpty() ? "it gave no reason" : String.join(" ", last);
    }
  }

  private void relay(Process process) {
    try (BufferedReader log = process.errorReader(StandardCharsets.UTF_8)) {
      for (String line = log.readLine(); line != null; line = log.readLine()) {
        System.err.println(line);
        keep(line.strip());
      }
    } catch (IOException failure) {
      keep("(its log broke off: " + failure.getMessage() + ")");
    } finally {
      ended.complete(null);
    }
  }

  private void keep(String line) {
    synchronized (last) {
      if (!line.isEmpty()) {
        last.addLast(line);
      }
      if (last.size() > KEPT_LINES) {
        last.removeFirst();
      }
    }
  }
}
