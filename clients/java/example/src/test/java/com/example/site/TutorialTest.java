package com.example.site;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Follows docs/tutorial-java.md. Its `console` blocks are left out: they install applyd, or need Docker. */
class TutorialTest {
  private static final Path ROOT = Path.of("../../..").toAbsolutePath().normalize();
  private static final Pattern BLOCK = Pattern.compile("(?ms)(?:^`([^`\\n]+)`:\\n\\n)?^```(\\w+)\\n(.*?)^```");

  /** The file is null unless the line before the block names one. */
  private record Block(String file, String language, String text) {}

  @Test
  void showsTheExamplesOwnCode() throws IOException {
    Path sources = Path.of("src/main/java/com/example/site");
    List<String> shown = blocks().stream()
        .filter(block -> block.language().equals("java") && !block.text().contains("@Test")).map(Block::text).toList();

    assertThat(shown).hasSize(3).startsWith(
        Files.readString(sources.resolve("Site.java")), Files.readString(sources.resolve("SiteOperator.java")));
    assertThat(Files.readString(sources.resolve("Manifests.java"))).contains(shown.get(2));
  }

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void leadsFromAnEmptyFolderToADeployedOperator(@TempDir Path folder) throws Exception {
    StringBuilder output = new StringBuilder();
    for (Block block : blocks()) {
      if (block.file() != null) {
        Files.createDirectories(folder.resolve(block.file()).getParent());
        Files.writeString(folder.resolve(block.file()), block.text());
      } else if (block.language().equals("sh")) {
        output.append(run(block.text(), folder));
      }
    }

    assertThat(output).containsPattern("Tests run: 1, Failures: 0, Errors: 0, Skipped: 0");
    assertThat(folder.resolve("target/dependency")).isDirectoryContaining("glob:**/applyd-josdk-*.jar");
    assertThat(run("kubectl get deployment site-operator --output jsonpath={..initContainers[*].image}", folder))
        .startsWith("registry.example.com/applyd:");
  }

  private static List<Block> blocks() throws IOException {
    return BLOCK.matcher(Files.readString(ROOT.resolve("docs/tutorial-java.md"))).results()
        .map(block -> new Block(block.group(1), block.group(2), block.group(3)))
        .toList();
  }

  private static String run(String script, Path folder) throws IOException, InterruptedException {
    ProcessBuilder command = new ProcessBuilder("sh", "-ec", script).directory(folder.toFile());
    Map<String, String> environment = command.environment();
    environment.put("KUBECONFIG", Objects.requireNonNull(System.getenv("TEST_KUBECONFIG"), "run this by `make test`"));
    environment.put("APPLYD", ROOT.toString());
    environment.put("PATH", Path.of(System.getenv("APPLYD_BIN")).getParent() + ":" + System.getenv("PATH"));
    // It has the libraries that this build has just installed.
    environment.merge("MAVEN_OPTS", " -Dmaven.repo.local=" + System.getProperty("localRepository"), String::concat);

    Process process = command.redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(process.waitFor()).as("%s%n%s", script, output).isZero();
    return output;
  }
}
