package io.applyd.testing;

import io.applyd.internal.Announcement;
import io.applyd.internal.Binary;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One {@code applyd serve --fake}, with a folder of its own. It exits with this JVM, which holds its stdin. */
final class FakeProcess implements AutoCloseable {
  private static final long START_SECONDS = 60;
  private static final Pattern SERVER = Pattern.compile("https?://127\\.0\\.0\\.1:\\d+");

  private final Path folder;
  private Process process;
  private String server;
  private String endpoint;

  private FakeProcess(Path folder) {
    this.folder = folder;
  }

  static FakeProcess start(List<String> flags) throws IOException {
    FakeProcess fake = new FakeProcess(Files.createTempDirectory("applyd"));
    try {
      fake.launch(flags);
      return fake;
    } catch (IOException failure) {
      fake.close();
      throw failure;
    }
  }

  String endpoint() {
    return endpoint;
  }

  /** The URL in the kubeconfig's current context. */
  String server() {
    return server;
  }

  Path kubeconfig() {
    return folder.resolve("kubeconfig");
  }

  private void launch(List<String> flags) throws IOException {
    String listen = Binary.onWindows() ? "127.0.0.1:0" : "unix://" + folder.resolve("applyd.sock");
    Path log = folder.resolve("applyd.log");
    ProcessBuilder command = new ProcessBuilder("serve", "--fake",
        "--fake-kubeconfig", kubeconfig().toString(), "--listen", listen, "--exit-with-stdin");
    command.command().addAll(flags);
    // Settings that are meant for the real sidecar must not reach the fake.
    command.environment().keySet().removeIf(name -> name.startsWith("APPLYD_"));
    process = Binary.start(command.redirectError(log.toFile()));
    CompletableFuture<Void> watchdog = CompletableFuture.runAsync(
        process::destroyForcibly, CompletableFuture.delayedExecutor(START_SECONDS, TimeUnit.SECONDS));
    String announcement = process.inputReader(StandardCharsets.UTF_8).readLine();
    watchdog.cancel(false);
    if (announcement == null) {
      throw new IOException("applyd did not start: " + Files.readString(log));
    }
    endpoint = Announcement.parse(announcement).endpoint();
    // The current context's cluster is listed last.
    server = SERVER.matcher(Files.readString(kubeconfig())).results().map(MatchResult::group)
        .reduce((earlier, later) -> later)
        .orElseThrow(() -> new IOException("the fake's kubeconfig names no server on loopback"));
  }

  @Override
  public void close() {
    if (process != null) {
      process.destroyForcibly().onExit().join();
    }
    if (Files.notExists(folder)) {
      return;
    }
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
