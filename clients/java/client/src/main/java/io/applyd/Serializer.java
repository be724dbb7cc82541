package io.applyd;

import com.google.gson.Gson;

/** Converts model objects to and from JSON under their wire names. It must be safe for many threads. */
public interface Serializer {
  /** Writes a model. The client then drops its nulls. */
  String toJson(Object model);

  /** Reads a model. */
  <T> T fromJson(String json, Class<T> type);

  /**
   * For the models of the official Kubernetes client: pass its {@code JSON.getGson()}.
   *
   * <p>Those models start with an empty list or map in every such field. Applied, these would claim fields that
   * nobody set, so they are left out. Built-in kinds get their apiVersion and kind.
   */
  static Serializer officialClient(Gson gson) {
    return new OfficialSerializer(gson);
  }
}
