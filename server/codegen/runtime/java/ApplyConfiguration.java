import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A part of an object, which holds only the fields that were set.
 *
 * <p>A {@code with} method changes this object and returns it, and given null unsets its field. A {@code get} method
 * returns null for an unset field, and otherwise the value itself, so that changing it changes this object.
 *
 * @param <T> the class itself
 */
public abstract class ApplyConfiguration<T extends ApplyConfiguration<T>> {
  /** Plain JSON, which gets its type when it is first asked for. What nobody asks for is kept as it came. */
  private record Unread(Object json) {}

  private final Map<String, Object> fields = new LinkedHashMap<>();

  /** Starts with no field set. */
  protected ApplyConfiguration() {}

  /** Starts a whole object. */
  protected ApplyConfiguration(String apiVersion, String kind) {
    fields.put("apiVersion", apiVersion);
    fields.put("kind", kind);
  }

  /** A copy of what was set, as maps, lists, strings, numbers, booleans and nulls. */
  public final synchronized Map<String, Object> toManifest() {
    return copy(fields, ApplyConfiguration::plain);
  }

  /** Whether the field of this name in JSON is set, if only to null. */
  public final synchronized boolean hasField(String name) {
    return fields.containsKey(name);
  }

  /** A copy of any field, declared or not, as plain JSON. */
  public final synchronized Object getField(String name) {
    return plain(fields.get(name));
  }

  /** Sets any field, declared or not, to a copy of the value. Here null is JSON's null. */
  public final synchronized T withField(String name, Object value) {
    fields.put(name, value == null ? null : new Unread(plain(value)));
    return self();
  }

  /** Unsets any field, declared or not. */
  public final synchronized T withoutField(String name) {
    fields.remove(name);
    return self();
  }

  @Override
  public final boolean equals(Object other) {
    return other instanceof ApplyConfiguration<?> that
        && getClass() == that.getClass()
        && toManifest().equals(that.toManifest());
  }

  @Override
  public final int hashCode() {
    return toManifest().hashCode();
  }

  /** Names the fields that are set. Their values may be secret. */
  @Override
  public final synchronized String toString() {
    return getClass().getSimpleName() + fields.keySet();
  }

  /** Fills a new object, unless the manifest is of another kind or version. */
  protected final T load(Map<String, Object> manifest) {
    Map<String, Object> identity = toManifest();
    identity.forEach((name, value) -> {
      if (manifest.get(name) != null && !manifest.get(name).equals(value)) {
        throw new IllegalArgumentException(getClass().getSimpleName() + " needs the " + name + " " + value);
      }
    });
    manifest.forEach(this::withField);
    identity.forEach(this::withField);
    return self();
  }

  /** Sets or unsets a declared field. Lists and maps are copied, so that those of {@code List.of} can grow. */
  protected final synchronized T write(String name, Object value) {
    if (value instanceof List<?> items) {
      fields.put(name, copy(items, item -> item));
    } else if (value instanceof Map<?, ?> entries) {
      fields.put(name, copy(entries, item -> item));
    } else if (value != null) {
      fields.put(name, value);
    } else {
      fields.remove(name);
    }
    return self();
  }

  /** Gets a declared field. */
  @SuppressWarnings("unchecked") // Only its own accessors store a value that is not Unread.
  protected final synchronized <V> V read(String name, Function<Object, V> reader) {
    if (fields.get(name) instanceof Unread unread) {
      try {
        fields.put(name, reader.apply(unread.json()));
      } catch (ClassCastException | ArithmeticException | NumberFormatException unfit) {
        throw new IllegalStateException(getClass().getSimpleName() + "." + name + " holds a value of another type");
      }
    }
    return (V) fields.get(name);
  }

  /** Whether a field is set to JSON's null. */
  protected final synchronized boolean holdsNull(String name) {
    return fields.containsKey(name) && fields.get(name) == null;
  }

  /** Reads a scalar, or an untyped value. */
  protected static <V> Function<Object, V> as(Class<V> type) {
    return json -> {
      if (type == Integer.class) {
        return type.cast(Math.toIntExact(whole(json)));
      }
      if (type == Long.class) {
        return type.cast(whole(json));
      }
      if (type == IntOrString.class) {
        return type.cast(json instanceof String text ? IntOrString.of(text) : IntOrString.of(whole(json)));
      }
      if (type == Quantity.class) {
        return type.cast(json instanceof String text ? Quantity.of(text) : Quantity.of((Number) json));
      }
      return type.cast(json);
    };
  }

  /** Reads a list. */
  protected static <V> Function<Object, List<V>> asList(Function<Object, V> item) {
    return json -> copy((List<?>) json, item);
  }

  /** Reads a map. */
  protected static <V> Function<Object, Map<String, V>> asMap(Function<Object, V> value) {
    return json -> copy((Map<?, ?>) json, value);
  }

  /** Reads an object inside another. It has an apiVersion and a kind only if the JSON has. */
  protected static <V extends ApplyConfiguration<V>> Function<Object, V> asObject(Supplier<V> constructor) {
    return json -> {
      ApplyConfiguration<V> object = constructor.get();
      object.fields.clear();
      object.fields.putAll(copy((Map<?, ?>) json, Unread::new));
      return object.self();
    };
  }

  @SuppressWarnings("unchecked") // Every subclass names itself as T.
  private T self() {
    return (T) this;
  }

  /** Some JSON parsers read every number as a Double. */
  private static long whole(Object json) {
    return new BigDecimal(Number.class.cast(json).toString()).longValueExact();
  }

  private static Object plain(Object value) {
    if (value instanceof Unread unread) {
      return plain(unread.json());
    }
    if (value instanceof ApplyConfiguration<?> object) {
      return object.toManifest();
    }
    if (value instanceof Map<?, ?> entries) {
      return copy(entries, ApplyConfiguration::plain);
    }
    if (value instanceof Collection<?> items) {
      return copy(items, ApplyConfiguration::plain);
    }
    if (value instanceof IntOrString either) {
      return either.value();
    }
    if (value instanceof Quantity quantity) {
      return quantity.value();
    }
    // So that equal JSON gives equal maps.
    return value instanceof Integer number ? Long.valueOf(number) : value;
  }

  private static <V> List<V> copy(Collection<?> items, Function<Object, V> convert) {
    List<V> copy = new ArrayList<>(items.size());
    items.forEach(item -> copy.add(item == null ? null : convert.apply(item)));
    return copy;
  }

  private static <V> Map<String, V> copy(Map<?, ?> entries, Function<Object, V> convert) {
    Map<String, V> copy = new LinkedHashMap<>();
    entries.forEach((key, value) -> copy.put(key.toString(), value == null ? null : convert.apply(value)));
    return copy;
  }
}
