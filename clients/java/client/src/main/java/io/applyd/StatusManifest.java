package io.applyd;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import io.applyd.v1.ObjectRef;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;

/** An object's identity, uid and new status, and nothing else: no spec can be claimed, no version be stale. */
final class StatusManifest {
  private StatusManifest() {}

  static Item of(Object object, Collection<?> conditions, Object status, Codec codec) {
    JsonObject fields = object instanceof ObjectRef ? new JsonObject() : codec.head(object);
    ObjectRef identity = object instanceof ObjectRef reference ? reference : Codec.referenceOf(fields);
    JsonObject newStatus = codec.fields(status);
    addConditions(newStatus, conditions, Json.child(fields, "metadata").get("generation"), codec);

    JsonObject metadata = new JsonObject();
    Json.putIfAbsent(metadata, "namespace", identity.getNamespace());
    Json.putIfAbsent(metadata, "name", identity.getName());
    Json.putIfAbsent(metadata, "uid", identity.getUid());
    return Item.of(Map.of(
        "apiVersion", identity.getApiVersion(), "kind", identity.getKind(), "metadata", metadata, "status", newStatus))
        .subresource("status");
  }

  /** A condition replaces one of its type that the status already has. */
  private static void addConditions(JsonObject status, Collection<?> conditions, JsonElement generation, Codec codec) {
    Map<String, JsonObject> byType = new LinkedHashMap<>();
    if (status.get("conditions") instanceof JsonArray existing) {
      existing.forEach(condition -> put(byType, codec.fields(condition)));
    }
    conditions.forEach(condition -> put(byType, codec.fields(condition)));
    if (byType.isEmpty()) {
      return;
    }
    JsonArray list = new JsonArray();
    for (JsonObject condition : byType.values()) {
      if (generation instanceof JsonPrimitive && Json.text(condition, "observedGeneration").isEmpty()) {
        condition.add("observedGeneration", generation);
      }
      list.add(condition);
    }
    status.add("conditions", list);
  }

  private static void put(Map<String, JsonObject> byType, JsonObject condition) {
    byType.put(Json.text(condition, "type"), condition);
  }
}
