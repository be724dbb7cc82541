package io.applyd;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import com.google.gson.ToNumberPolicy;
import com.google.gson.reflect.TypeToken;
import java.util.Map;

/** Small operations on JSON trees. */
final class Json {
  private static final Gson GSON = new GsonBuilder().setObjectToNumberStrategy(ToNumberPolicy.LONG_OR_DOUBLE).create();
  private static final TypeToken<Map<String, Object>> MAP = new TypeToken<>() {};

  private Json() {}

  /** Integers become Longs: a Double cannot hold them all. */
  static Map<String, Object> toMap(String json) {
    return GSON.fromJson(json, MAP.getType());
  }

  /** The field's text, or "" if it has none. */
  static String text(JsonObject object, String field) {
    return object.get(field) instanceof JsonPrimitive value ? value.getAsString() : "";
  }

  /** The field's object, or an empty one. */
  static JsonObject child(JsonObject object, String field) {
    return object.get(field) instanceof JsonObject value ? value : new JsonObject();
  }

  static void putIfAbsent(JsonObject object, String field, String value) {
    if (text(object, field).isEmpty() && !value.isEmpty()) {
      object.addProperty(field, value);
    }
  }

  static JsonElement dropNulls(JsonElement tree) {
    if (tree instanceof JsonObject object) {
      object.entrySet().removeIf(field -> dropNulls(field.getValue()).isJsonNull());
    } else if (tree instanceof JsonArray list) {
      list.forEach(Json::dropNulls);
    }
    return tree;
  }
}
