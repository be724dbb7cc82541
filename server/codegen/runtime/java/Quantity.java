/**
 * An amount, such as "500m", "2Gi" or 4, as it was written.
 *
 * @param value a String or a Number
 */
public record Quantity(Object value) {
  /** Refuses any other value. */
  public Quantity {
    if (!(value instanceof String || value instanceof Number)) {
      throw new IllegalArgumentException("a Quantity holds a String or a Number");
    }
  }

  /** Text, with or without a suffix. */
  public static Quantity of(String value) {
    return new Quantity(value);
  }

  /** A plain number. */
  public static Quantity of(Number value) {
    return new Quantity(value instanceof Integer number ? Long.valueOf(number) : value);
  }

  @Override
  public String toString() {
    return value.toString();
  }
}
