package io.applyd;

import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.Objects;

/** For fabric8's models and custom resources. It is the default in an application that has fabric8. */
public final class Fabric8Serializer implements Serializer {
  private final KubernetesSerialization serialization;

  /** Uses fabric8's default settings. */
  public Fabric8Serializer() {
    this(new KubernetesSerialization());
  }

  /** Uses the settings of a customised client: pass its {@code getKubernetesSerialization()}. */
  public Fabric8Serializer(KubernetesSerialization serialization) {
    this.serialization = Objects.requireNonNull(serialization);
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
}
