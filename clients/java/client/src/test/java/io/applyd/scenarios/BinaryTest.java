package io.applyd.scenarios;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which applyd an application runs, and what becomes of it. */
class BinaryTest {
  private static final String APPLYD = System.getenv("APPLYD_BIN");
  private static final String REAL = "exec '" + APPLYD + "' \"$@\"";
  private static final String WRONG = "echo wrong binary >&2";
  private static final String CREATED = "Outcome[{CREATED=1}, Ready]";
  private static final String PLATFORM = (System.getProperty("os.name").equals("Linux") ? "linux" : "osx")
      + (System.getProperty("os.arch").equals("aarch64") ? "-aarch_64" : "-x86_64");
  private static final String PACKAGED = "classes/io/applyd/binary/" + PLATFORM + "/applyd";

  @TempDir
  private Path folder;
  private Process application;

  @AfterEach
  void stop() throws IOException, InterruptedException {
    application.getOutputStream().close();
    application.waitFor();
  }

  @Test
  void packagedBinaryComesBeforePathAndIsCopiedOnceAndRemoved() throws Exception {
    script(PACKAGED, REAL);
    script("bin/applyd", WRONG);
    assertThat(run("fixture", Map.of())).startsWith(CREATED).endsWith(CREATED);
    try (Stream<Path> files = Files.list(folder.resolve("tmp"))) {
      List<Path> copies = files.toList();
      assertThat(copies).hasSize(1);
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(copies.get(0)))).isEqualTo("rwx------");
    }
    stop();
    assertThat(folder.resolve("tmp")).isEmptyDirectory();
  }

  @Test
  void variableComesFirstAndTheChildEndsWithItsKilledParent() throws Exception {
    script(PACKAGED, WRONG);
    assertThat(run("spawn", Map.of("APPLYD_BIN", APPLYD, "APPLYD_ENDPOINT", "nonsense"))).isEqualTo(CREATED);
    ProcessHandle child = application.children().findFirst().orElseThrow();
    application.destroyForcibly().waitFor();
    // An orphan that nobody reaps counts as alive, but has no command.
    while (child.info().command().isPresent()) {
      Thread.sleep(20);
    }
  }

  @Test
  void pathComesLastAndTheLogIsRelayed() throws Exception {
    script("bin/applyd", "echo a line of the log >&2; " + REAL);
    // With no folder for its socket, the child listens on loopback.
    assertThat(run("spawn", Map.of("TMPDIR", folder.resolve("absent").toString()))).isEqualTo(CREATED);
    assertThat(folder.resolve("log")).content().contains("a line of the log");
  }

  @Test
  void missingBinaryIsNotRetryableAndNamesTheCure() throws IOException {
    assertThat(run("spawn", Map.of())).contains("retryable=false", "applyd-binary", PLATFORM, "APPLYD_BIN");
  }

  @Test
  void brokenAnnouncementIsNotQuotedAndItsChildIsKilled() throws Exception {
    script("bin/applyd", "echo '{\"token\": \"hunter2\"'; exec /bin/sleep 600");
    assertThat(run("spawn", Map.of())).contains("did not start").doesNotContain("hunter2");
    List<ProcessHandle> children = application.children().toList();
    stop();
    assertThat(children).noneMatch(ProcessHandle::isAlive);
  }

  @Test
  void windowsTakesTheExeAndLoopback() throws IOException {
    script("classes/io/applyd/binary/windows-x86_64/applyd.exe", REAL);
    assertThat(run("windows", Map.of())).startsWith(CREATED + " 127.0.0.1:").endsWith(CREATED);
  }

  private String run(String scenario, Map<String, String> environment) throws IOException {
    application = Application.start(folder, scenario, environment);
    return application.inputReader().readLine();
  }

  private void script(String name, String text) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    Files.writeString(file, "#!/bin/sh\n" + text + "\n");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }
}
