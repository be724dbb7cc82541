package io.applyd;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import io.applyd.v1.ObjectRef;
import java.lang.reflect.Method;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Converts between what callers hold and the text that applyd takes. No message here quotes a value. */
final class Codec {
  /** Twice what applyd accepts, so that in practice only a map that holds itself gets here. */
  private static final int MAX_DEPTH = 256;

  /** Remembered, since the search for a method that is absent throws. */
  private static final ClassValue<Optional<Method>> TO_MANIFEST = new ClassValue<>() {
    @Override
    protected Optional<Method> computeValue(Class<?> type) {
      return Optional.ofNullable(publicMethod(type, "toManifest"));
    }
  };

  /** Null if the application has none. */
  private final Serializer serializer;

  Codec(Serializer serializer) {
    this.serializer = serializer;
  }

  /** With fabric8's serializer, if the application has that. */
  static Codec byDefault() {
    boolean fabric8 = Classpath.has("io.fabric8.kubernetes.client.utils.KubernetesSerialization");
    return new Codec(fabric8 ? new Fabric8Serializer() : null);
  }

  static IllegalArgumentException needsSerializer(Class<?> type) {
    return new NoSerializer(type);
  }

  String text(Object object) {
    Objects.requireNonNull(object, "object");
    String text = object instanceof CharSequence ? object.toString() : json(object);
    // Protobuf would send a question mark in its place.
    if (hasLoneSurrogate(text)) {
      throw new IllegalArgumentException("a string holds half of a surrogate pair, which UTF-8 cannot carry");
    }
    return text;
  }

  /** For what the client must look into itself. It has no YAML parser, so text must be JSON. */
  JsonObject fields(Object object) {
    Objects.requireNonNull(object, "object");
    JsonElement tree;
    try {
      tree = object instanceof CharSequence ? JsonParser.parseString(object.toString()) : tree(object);
    } catch (JsonParseException notJson) {
      tree = JsonNull.INSTANCE;
    }
    if (tree instanceof JsonObject fields) {
      return fields;
    }
    throw new IllegalArgumentException(
        "expected one object, as a model, a Map or JSON text (not YAML), but got a " + object.getClass().getName());
  }

  /** At least an object's type, and of its metadata the names, uid, resourceVersion and generation. */
  JsonObject head(Object object) {
    JsonObject head = isForFabric8(object) ? ((Fabric8Serializer) serializer).head(object) : null;
    return head == null ? fields(object) : head;
  }

  /** Leaves out the resourceVersion of an object, which would make any write since it was read a failure. */
  ObjectRef reference(Object object) {
    return object instanceof ObjectRef reference ? reference : referenceOf(head(object));
  }

  /** With the resourceVersion, by which applyd tells whether the object has changed since it was read. */
  ObjectRef versionedReference(Object object) {
    if (object instanceof ObjectRef reference) {
      return reference;
    }
    JsonObject head = head(object);
    String version = Json.text(Json.child(head, "metadata"), "resourceVersion");
    return referenceOf(head).toBuilder().setResourceVersion(version).build();
  }

  /** 0 for an object that has none. */
  static long generationOf(JsonObject object) {
    JsonElement generation = Json.child(object, "metadata").get("generation");
    return generation instanceof JsonPrimitive value && value.isNumber() ? value.getAsLong() : 0;
  }

  static ObjectRef referenceOf(JsonObject object) {
    JsonObject metadata = Json.child(object, "metadata");
    return ObjectRef.newBuilder()
        .setApiVersion(Json.text(object, "apiVersion"))
        .setKind(Json.text(object, "kind"))
        .setNamespace(Json.text(metadata, "namespace"))
        .setName(Json.text(metadata, "name"))
        .setUid(Json.text(metadata, "uid"))
        .build();
  }

  <T> T read(String json, Class<T> type) {
    if (type == String.class) {
      return type.cast(json);
    }
    if (type == Map.class) {
      return type.cast(Json.toMap(json));
    }
    Method fromManifest = publicMethod(type, "fromManifest", Map.class);
    try {
      return fromManifest == null
          ? serializerFor(type).fromJson(json, type)
          : type.cast(fromManifest.invoke(null, Json.toMap(json)));
    } catch (NoSerializer missing) {
      throw missing;
    } catch (ReflectiveOperationException | RuntimeException unfit) {
      // Parsers quote the value that they stumble on, and it may be a secret.
      throw new IllegalArgumentException(
          "the object does not fit " + type.getName() + " (" + unfit.getClass().getName() + ")");
    }
  }

  private String json(Object object) {
    if (!isForFabric8(object)) {
      return tree(object).toString();
    }
    // Jackson writes strict JSON, so it is parsed only if it may hold a null, or an escape that hides half a pair.
    String json = serializer.toJson(object);
    boolean clean = !json.contains("null") && !json.contains("\\u");
    return clean ? json : Json.dropNulls(JsonParser.parseString(json)).toString();
  }

  /** Whether {@link #tree} would hand the whole object to fabric8. */
  private boolean isForFabric8(Object object) {
    return serializer instanceof Fabric8Serializer
        && !(object instanceof Map || object instanceof Collection || object instanceof Object[])
        && !(object instanceof JsonElement) && plain(object) == null
        && TO_MANIFEST.get(object.getClass()).isEmpty();
  }

  private static boolean hasLoneSurrogate(String text) {
    for (int at = 0; at < text.length(); at++) {
      if (Character.isSurrogate(text.charAt(at))) {
        if (Character.isBmpCodePoint(text.codePointAt(at))) {
          return true;
        }
        at++;
      }
    }
    return false;
  }

  private JsonElement tree(Object value) {
    return tree(value, 0);
  }

  private JsonElement tree(Object value, int depth) {
    if (depth > MAX_DEPTH) {
      throw new IllegalArgumentException("an object holds itself, or is nested over " + MAX_DEPTH + " levels deep");
    }
    if (value instanceof Map<?, ?> map) {
      JsonObject object = new JsonObject();
      map.forEach((key, field) -> object.add(key.toString(), tree(field, depth + 1)));
      return object;
    }
    if (value instanceof Collection<?> items) {
      JsonArray list = new JsonArray(items.size());
      items.forEach(item -> list.add(tree(item, depth + 1)));
      return list;
    }
    if (value instanceof Object[] items) {
      return tree(Arrays.asList(items), depth);
    }
    JsonElement plain = plain(value);
    return plain == null ? model(value, depth) : plain;
  }

  /** Null for a model. */
  private static JsonElement plain(Object value) {
    if (value == null) {
      return JsonNull.INSTANCE;
    }
    if (value instanceof CharSequence || value instanceof Instant) {
      return new JsonPrimitive(value.toString());
    }
    if (value instanceof Boolean flag) {
      return new JsonPrimitive(flag);
    }
    if (value instanceof Number number) {
      if (!Double.isFinite(number.doubleValue())) {
        throw new IllegalArgumentException("JSON cannot carry NaN or an infinite number");
      }
      return new JsonPrimitive(number);
    }
    if (value instanceof byte[] bytes) {
      return new JsonPrimitive(Base64.getEncoder().encodeToString(bytes));
    }
    return value instanceof JsonElement tree ? tree.deepCopy() : null;
  }

  private JsonElement model(Object model, int depth) {
    Method toManifest = TO_MANIFEST.get(model.getClass()).orElse(null);
    if (toManifest == null) {
      return Json.dropNulls(JsonParser.parseString(serializerFor(model.getClass()).toJson(model)));
    }
    try {
      return tree(toManifest.invoke(model), depth + 1);
    } catch (ReflectiveOperationException failure) {
      throw new IllegalArgumentException(model.getClass().getName() + ".toManifest() failed", failure);
    }
  }

  private Serializer serializerFor(Class<?> type) {
    if (serializer == null) {
      throw needsSerializer(type);
    }
    return serializer;
  }

  /** Generated classes depend on no library, so they are known by their methods. Null if there is none. */
  private static Method publicMethod(Class<?> type, String name, Class<?>... parameters) {
    try {
      return type.getMethod(name, parameters);
    } catch (NoSuchMethodException absent) {
      return null;
    }
  }

  private static final class NoSerializer extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    NoSerializer(Class<?> type) {
      super("the client has no Serializer for " + type.getName() + ": give its builder one,"
          + " such as Serializer.officialClient(JSON.getGson())");
    }
  }
}
