package io.applyd;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.TypeAdapter;
import com.google.gson.TypeAdapterFactory;
import com.google.gson.reflect.TypeToken;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonWriter;
import java.io.IOException;
import java.lang.reflect.ParameterizedType;
import java.util.Collection;
import java.util.Map;

/** See {@link Serializer#officialClient}. It needs nothing of that library but its Gson. */
final class OfficialSerializer implements Serializer {
  private final Gson gson;

  OfficialSerializer(Gson gson) {
    this.gson = gson.newBuilder().registerTypeAdapterFactory(new EmptyAsUnset()).create();
  }

  @Override
  public String toJson(Object model) {
    JsonElement tree = gson.toJsonTree(model);
    if (tree instanceof JsonObject object) {
      OfficialKinds.fillIn(object, model.getClass());
    }
    return tree.toString();
  }

  @Override
  public <T> T fromJson(String json, Class<T> type) {
    return gson.fromJson(json, type);
  }

  /** Acts on fields declared as a list or map of something. Free-form values and {@code emptyDir: {}} stay. */
  private static final class EmptyAsUnset implements TypeAdapterFactory {
    @Override
    public <T> TypeAdapter<T> create(Gson gson, TypeToken<T> type) {
      if (!(type.getType() instanceof ParameterizedType)) {
        return null;
      }
      TypeAdapter<T> usual = gson.getDelegateAdapter(this, type);
      return new TypeAdapter<>() {
        @Override
        public void write(JsonWriter out, T value) throws IOException {
          boolean empty = value instanceof Collection<?> list && list.isEmpty()
              || value instanceof Map<?, ?> map && map.isEmpty();
          usual.write(out, empty ? null : value);
        }

        @Override
        public T read(JsonReader in) throws IOException {
          return usual.read(in);
        }
      };
    }
  }
}
