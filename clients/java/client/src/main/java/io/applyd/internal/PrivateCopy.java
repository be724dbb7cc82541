package io.applyd.internal;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.AclEntry;
import java.nio.file.attribute.AclEntryFlag;
import java.nio.file.attribute.AclEntryPermission;
import java.nio.file.attribute.AclEntryType;
import java.nio.file.attribute.AclFileAttributeView;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;

/** This JVM's copy of the packaged binary, since nothing can be run from inside a jar. */
final class PrivateCopy {
  private static final String CURE =
      ": set java.io.tmpdir to a folder where programs can be written and run, or APPLYD_BIN to an installed applyd";

  private static Path copy;

  private PrivateCopy() {}

  static synchronized Path of(URL resource, String name) throws IOException {
    // Cleaners of the temporary folder take old files from under a program that runs for weeks.
    if (copy == null || Files.notExists(copy)) {
      try {
        copy = write(resource, name);
      } catch (IOException failure) {
        throw new IOException("cannot unpack applyd (" + failure + ")" + CURE, failure);
      }
    }
    if (!Files.isExecutable(copy)) {
      throw new IOException("cannot run applyd from " + copy.getParent().getParent()
          + ", which seems to be mounted noexec" + CURE);
    }
    return copy;
  }

  private static Path write(URL resource, String name) throws IOException {
    // With POSIX permissions, this makes it 0700.
    Path folder = Files.createTempDirectory("applyd-binary").toAbsolutePath();
    Path file = folder.resolve(name);
    // These run last to first, and after the application's shutdown hooks, which may still make calls.
    folder.toFile().deleteOnExit();
    file.toFile().deleteOnExit();

    boolean posix = folder.getFileSystem().supportedFileAttributeViews().contains("posix");
    try (InputStream bytes = resource.openStream()) {
      if (!posix) {
        admitOnlyOwner(folder);
      }
      Files.copy(bytes, file);
      if (posix) {
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
      }
      return file;
    } catch (IOException failure) {
      Files.deleteIfExists(file);
      Files.delete(folder);
      throw failure;
    }
  }

  private static void admitOnlyOwner(Path folder) throws IOException {
    AclFileAttributeView access = Files.getFileAttributeView(folder, AclFileAttributeView.class);
    if (access != null) {
      access.setAcl(List.of(AclEntry.newBuilder()
          .setType(AclEntryType.ALLOW)
          .setPrincipal(access.getOwner())
          .setPermissions(AclEntryPermission.values())
          .setFlags(AclEntryFlag.FILE_INHERIT)
          .build()));
    }
  }
}
