package io.applyd;

import io.applyd.v1.DeleteRequest;
import io.applyd.v1.FieldPolicy;
import io.applyd.v1.FieldRule;
import io.applyd.v1.Manifest;
import io.applyd.v1.ObjectRef;
import java.util.Objects;
import java.util.Optional;

/**
 * An object with options of its own, for the list that apply or delete takes.
 *
 * <p>Paths are spelt as in diffs and conflicts, such as {@code .spec.containers[name="web"].image}.
 */
public final class Item {
  private final Object object;
  private final Manifest.Builder manifest = Manifest.newBuilder();

  private Item(Object object) {
    this.object = object instanceof Optional<?> optional ? optional.orElse(null) : object;
  }

  /** An item of null or of an empty Optional is skipped. */
  public static Item of(Object object) {
    Item item = new Item(object);
    if (item.object instanceof Item) {
      throw new IllegalArgumentException("an Item cannot hold an Item: give the options to the one that you have");
    }
    return item;
  }

  /** Keeps these fields' live values, whoever set them: generated passwords, autoscaled replicas. */
  public Item keepLive(String... paths) {
    return rules(FieldPolicy.FIELD_POLICY_KEEP_LIVE, paths);
  }

  /** On a conflict, leaves these fields to their owner and applies the rest. */
  public Item yieldFields(String... paths) {
    return rules(FieldPolicy.FIELD_POLICY_YIELD, paths);
  }

  /** On a conflict, takes these fields. */
  public Item forceFields(String... paths) {
    return rules(FieldPolicy.FIELD_POLICY_FORCE, paths);
  }

  /** Creates the object if it is absent, and otherwise leaves its content alone. */
  public Item createOnly(boolean createOnly) {
    manifest.setCreateOnly(createOnly);
    return this;
  }

  /** Never prunes, deletes or garbage-collects the object. */
  public Item retain(boolean retain) {
    manifest.setRetain(retain);
    return this;
  }

  /** Deletes the object and creates it again, when only immutability is in the way. */
  public Item recreate(boolean recreate) {
    manifest.getRecreateBuilder().setEnabled(recreate);
    return this;
  }

  /** With {@link #recreate}: leaves the old object's dependents, such as a StatefulSet's pods, running. */
  public Item orphanDependents(boolean orphanDependents) {
    manifest.getRecreateBuilder().setOrphanDependents(orphanDependents);
    return this;
  }

  /** With {@link #recreate}: consents also for a claim, volume, Namespace, CRD or other holder of data. */
  public Item allowDataLoss(boolean allowDataLoss) {
    manifest.getRecreateBuilder().setAllowDataLoss(allowDataLoss);
    return this;
  }

  /** Applies to the "status" or "scale" subresource. */
  public Item subresource(String subresource) {
    manifest.setSubresource(subresource);
    return this;
  }

  /** The version in the caller's cache, or null. It is a hint that can save a read, not a precondition. */
  public Item observedResourceVersion(String resourceVersion) {
    manifest.setObservedResourceVersion(Objects.requireNonNullElse(resourceVersion, ""));
    return this;
  }

  /** A name for messages, such as a file's. */
  public Item source(String source) {
    manifest.setSource(source);
    return this;
  }

  private Item rules(FieldPolicy policy, String... paths) {
    for (String path : paths) {
      manifest.addRules(FieldRule.newBuilder().setPath(path).setPolicy(policy));
    }
    return this;
  }

  /** The entry of a list as an item, whether or not it was one. */
  static Item from(Object entry) {
    Item item = new Item(entry);
    return item.object instanceof Item inner ? inner : item;
  }

  boolean isPresent() {
    return object != null;
  }

  /** A reference has no options in the API, so for a retained one the client itself leaves it out. */
  void addTo(DeleteRequest.Builder request, Codec codec) {
    if (!(object instanceof ObjectRef reference)) {
      request.addManifests(manifest(codec));
    } else if (!manifest.getRetain()) {
      request.addObjects(reference);
    }
  }

  Manifest manifest(Codec codec) {
    return manifest.build().toBuilder().setContent(codec.text(object)).build();
  }
}
