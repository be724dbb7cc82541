package io.applyd;

/** Tells which optional libraries the application has. */
final class Classpath {
  private Classpath() {}

  static boolean has(String className) {
    try {
      Class.forName(className, false, Classpath.class.getClassLoader());
      return true;
    } catch (ClassNotFoundException absent) {
      return false;
    }
  }
}
