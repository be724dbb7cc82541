package io.applyd;

import com.google.gson.JsonObject;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.Objects;

/** For fabric8's models and custom resources. It is the default in an application that has fabric8. */
public final class Fabric8Serializer implements Serializer {
  private final KubernetesSerialization serialization;
  private final boolean customised;

  /** Uses fabric8's default settings. */
  public Fabric8Serializer() {
    serialization = new KubernetesSerialization();
    customised = false;
  }

  /** Uses the settings of a customised client: pass its {@code getKubernetesSerialization()}. */
  public Fabric8Serializer(KubernetesSerialization serialization) {
    this.serialization = Objects.requireNonNull(serialization);
    customised = true;
  }

  @Override
  public String toJson(Object model) {
    // Jackson would write these without complaint, but under Java's names and with every empty list.
    if (OfficialKinds.isModel(model.getClass())) {
      throw Codec.needsSerializer(model.getClass());
    }
    return serialization.asJson(model);
  }

  @Override
  public <T> T fromJson(String json, Class<T> type) {
    if (OfficialKinds.isModel(type)) {
      throw Codec.needsSerializer(type);
    }
    return serialization.unmarshal(json, type);
  }

  /** {@link Codec#head}, without writing the whole model. Null if only its JSON can tell. */
  JsonObject head(Object model) {
    if (customised || !(model instanceof HasMetadata resource) || resource.getMetadata() == null) {
      return null;
    }
    ObjectMeta source = resource.getMetadata();
    JsonObject metadata = new JsonObject();
    metadata.addProperty("namespace", source.getNamespace());
    metadata.addProperty("name", source.getName());
    metadata.addProperty("uid", source.getUid());
    metadata.addProperty("resourceVersion", source.getResourceVersion());
    metadata.addProperty("generation", source.getGeneration());

    JsonObject head = new JsonObject();
    head.addProperty("apiVersion", resource.getApiVersion());
    head.addProperty("kind", resource.getKind());
    head.add("metadata", metadata);
    return head;
  }
}
