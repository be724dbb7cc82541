package io.applyd.internal;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.util.Locale;
import java.util.Objects;

/** Finds applyd and runs it, for spawn and for the test fixtures. */
public final class Binary {
  private Binary() {}

  /** Whether this JVM runs on Windows. */
  public static boolean onWindows() {
    return System.getProperty("os.name").startsWith("Windows");
  }

  /**
   * Starts applyd, with the builder's command as its arguments.
   *
   * @throws IOException with a message that names the cure
   */
  public static Process start(ProcessBuilder arguments) throws IOException {
    String binary = find();
    arguments.command().add(0, binary);
    try {
      return arguments.start();
    } catch (IOException failure) {
      throw new IOException(failure.getMessage() + "; set APPLYD_BIN to an applyd for " + platform(), failure);
    }
  }

  private static String find() throws IOException {
    String named = System.getenv("APPLYD_BIN");
    if (named != null && !named.isEmpty()) {
      return named;
    }

    String name = onWindows() ? "applyd.exe" : "applyd";
    URL packaged = resource("io/applyd/binary/" + platform() + "/" + name);
    if (packaged != null) {
      return PrivateCopy.of(packaged, name).toString();
    }

    // Left to itself, Windows would look in the working folder first.
    for (String folder : Objects.requireNonNullElse(System.getenv("PATH"), "").split(File.pathSeparator)) {
      File candidate = new File(onWindows() ? folder.replace("\"", "") : folder, name);
      if (candidate.isAbsolute() && candidate.isFile() && candidate.canExecute()) {
        return candidate.getPath();
      }
    }
    throw new IOException("cannot find applyd: depend on io.applyd:applyd-binary with the classifier " + platform()
        + ", put " + name + " on PATH, or set APPLYD_BIN to its path");
  }

  private static URL resource(String name) {
    URL own = Binary.class.getResource("/" + name);
    ClassLoader application = Thread.currentThread().getContextClassLoader();
    return own != null || application == null ? own : application.getResource(name);
  }

  /** Spelt as Maven's classifiers usually are. */
  private static String platform() {
    String name = System.getProperty("os.name").toLowerCase(Locale.ROOT);
    String system = onWindows() ? "windows" : name.startsWith("mac") ? "osx" : name;
    String processor = System.getProperty("os.arch");
    return system + "-" + switch (processor) {
      case "amd64" -> "x86_64";
      case "aarch64", "arm64" -> "aarch_64";
      default -> processor;
    };
  }
}
