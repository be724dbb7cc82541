package io.applyd.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** One {@code applyd serve --fake}, with a folder of its own. It exits with this JVM, which holds its stdin. */
final class FakeProcess implements AutoCloseable {
  private static final long START_SECONDS = 60;

  private final Path folder;
  private Process process;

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
    return "unix://" + folder.resolve("applyd.sock");
  }

  Path kubeconfig() {
    return folder.resolve("kubeconfig");
  }

  private void launch(List<String> flags) throws IOException {
    String named = System.getenv("APPLYD_BIN");
    Path log = folder.resolve("applyd.log");
    ProcessBuilder command = new ProcessBuilder(named == null || named.isEmpty() ? "applyd" : named, "serve", "--fake",
        "--fake-kubeconfig", kubeconfig().toString(), "--listen", endpoint(), "--exit-with-stdin");
    command.command().addAll(flags);
    // Settings that are meant for the real sidecar must not reach the fake.
    command.environment().keySet().removeIf(name -> name.startsWith("APPLYD_"));
    try {
      process = command.redirectError(log.toFile()).start();
    } catch (IOException absent) {
      throw new IOException("cannot run applyd: put it on PATH, or its path in APPLYD_BIN", absent);
    }
    CompletableFuture<Void> watchdog = CompletableFuture.runAsync(
        process::destroyForcibly, CompletableFuture.delayedExecutor(START_SECONDS, TimeUnit.SECONDS));
    String announcement = process.inputReader().readLine();
    watchdog.cancel(false);
    if (announcement == null) {
      throw new IOException("applyd did not start: " + Files.readString(log));
    }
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
