/**
 * An integer or a string, such as the port 8080 or "http". 80 and "80" differ.
 *
 * @param value a Long or a String
 */
public record IntOrString(Object value) {
  /** Refuses any other value. */
  public IntOrString {
    if (!(value instanceof Long || value instanceof String)) {
      throw new IllegalArgumentException("an IntOrString holds a Long or a String");
    }
  }

  /** An integer. */
  public static IntOrString of(long value) {
    return new IntOrString(value);
  }

  /** A string. */
  public static IntOrString of(String value) {
    return new IntOrString(value);
  }

  @Override
  public String toString() {
    return value.toString();
  }
}
