package io.applyd;

import io.applyd.internal.Announcement;
import io.applyd.internal.Binary;
import io.applyd.internal.Failures;
import io.applyd.internal.TestDefaults;
import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * One run of {@code applyd serve --private}, and the one connection to it. Each ends with the other: once a child has
 * let go of its port, another user may hold it.
 */
final class Child {
  private static final long STOP_SECONDS = 5;
  private static final Metadata.Key<String> AUTHORIZATION =
      Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

  private final CompletableFuture<Channel> channel = new CompletableFuture<>();
  /** What is to be stopped hangs on this, so that a stop also reaches what starts after it. */
  private final CompletableFuture<Void> over = new CompletableFuture<>();
  private final CompletableFuture<Void> gone = new CompletableFuture<>();

  private Child() {}

  /** Returns at once. */
  static Child start(List<String> arguments, Dialer dialer) {
    Child child = new Child();
    Threads.start("applyd-child", () -> child.run(arguments, dialer));
    return child;
  }

  static StatusRuntimeException stopped() {
    return Failures.unavailable("applyd was stopped before the call could start", true);
  }

  /** Completes once the child listens, or fails with a gRPC status. */
  CompletableFuture<Channel> channel() {
    return channel;
  }

  /** Whether it takes no more calls. */
  boolean isOver() {
    return over.isDone() || channel.isCompletedExceptionally();
  }

  boolean isGone() {
    return gone.isDone();
  }

  /** Shuts the channel and asks the process to end, without waiting. One that lingers is killed. */
  void stop() {
    over.complete(null);
    channel.completeExceptionally(stopped());
  }

  void awaitGone() {
    gone.completeOnTimeout(null, 2 * STOP_SECONDS, TimeUnit.SECONDS).join();
  }

  private void run(List<String> arguments, Dialer dialer) {
    Process process;
    try {
      process = Binary.start(TestDefaults.confine(new ProcessBuilder(new ArrayList<>(arguments))));
    } catch (IOException | RuntimeException failure) {
      channel.completeExceptionally(Failures.unavailable(String.valueOf(failure.getMessage()), false));
      gone.complete(null);
      return;
    }

    over.thenRun(() -> dismiss(process));
    try {
      connect(awaitAnnouncement(process), dialer);
    } catch (IOException | RuntimeException failure) {
      channel.completeExceptionally(Failures.unavailable("applyd did not start: " + failure.getMessage(), true));
      stop();
    }
    process.onExit().thenRun(() -> {
      stop();
      gone.complete(null);
    });
  }

  private static Announcement awaitAnnouncement(Process process) throws IOException {
    ChildLog log = new ChildLog(process);
    String line = process.inputReader(StandardCharsets.UTF_8).readLine();
    if (line == null) {
      throw new IOException(log.lastLines());
    }
    return Announcement.parse(line);
  }

  private void connect(Announcement announcement, Dialer dialer) {
    Metadata token = new Metadata();
    token.put(AUTHORIZATION, "Bearer " + announcement.token());
    ManagedChannel opened = dialer.onceTo(Endpoint.parse(announcement.endpoint()), this::stop)
        .intercept(MetadataUtils.newAttachHeadersInterceptor(token))
        .build();
    over.thenRun(opened::shutdownNow);
    channel.complete(opened);
  }

  private static void dismiss(Process process) {
    // By its handle, which leaves the pipes open for the last of the log.
    Runnable kill = process.toHandle()::destroyForcibly;
    try {
      process.getOutputStream().close();
      CompletableFuture.delayedExecutor(STOP_SECONDS, TimeUnit.SECONDS, Runnable::run).execute(kill);
    } catch (IOException unclosed) {
      kill.run();
    }
  }
}
