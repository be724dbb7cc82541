package io.applyd;

import io.applyd.v1.DeleteRequest;
import io.applyd.v1.FieldPolicy;
import io.applyd.v1.FieldRule;
import io.applyd.v1.Manifest;
import io.applyd.v1.ObjectRef;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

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

  /** Gives options to an object, or to each of a collection. An item of null or of an empty Optional is skipped. */
  public static Item of(Object object) {
    Item item = new Item(object);
    if (item.object instanceof Item) {
      throw new IllegalArgumentException("an Item cannot hold an Item: give the options to the one that you have");
    }
    if (item.object instanceof ObjectRef) {
      throw new IllegalArgumentException("an ObjectRef has no options: give the Item the object itself");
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

  /** Applies the object only once these others of the call, such as "Job/migrate", are ready. Until then it waits. */
  public Item after(String... objects) {
    manifest.addAllAfter(List.of(objects));
    return this;
  }

  /** When the object is ready, in place of the built-in rules: CEL over the live object as {@code self}. */
  public Item readyWhen(String expression) {
    manifest.setReadyWhen(expression);
    return this;
  }

  /** When the object has failed, as in {@link #readyWhen}. */
  public Item failedWhen(String expression) {
    manifest.setFailedWhen(expression);
    return this;
  }

  /** For a Job or Pod: runs it once for each spec, and not again when it is gone. */
  public Item runOnce(boolean runOnce) {
    manifest.setRunOnce(runOnce);
    return this;
  }

  /** Rolls the pods when the data of these ConfigMaps and Secrets of the call, such as "Secret/login", changes. */
  public Item restartOn(String... objects) {
    manifest.addAllRestartOn(List.of(objects));
    return this;
  }

  /** For a StatefulSet: a larger claim template grows its claims, and its pods keep running. */
  public Item growClaims(boolean growClaims) {
    manifest.setGrowClaims(growClaims);
    return this;
  }

  /** As {@link ApplyOptions#adopt}, for this object alone. */
  public Item adopt(boolean adopt) {
    manifest.setAdopt(adopt);
    return this;
  }

  /** Makes a change of these fields trigger a {@link Watch}, whoever sets them, such as ".status.loadBalancer". */
  public Item watchFields(String... paths) {
    manifest.addAllWatchFields(List.of(paths));
    return this;
  }

  private Item rules(FieldPolicy policy, String... paths) {
    for (String path : paths) {
      manifest.addRules(FieldRule.newBuilder().setPath(path).setPolicy(policy));
    }
    return this;
  }

  /** One item for each object of a call, in nested collections too. */
  static List<Item> flatten(Collection<?> objects) {
    return members(objects)
        .flatMap(entry -> entry instanceof Item item ? members(item.object).map(item::withOptions)
            : Stream.of(new Item(entry)))
        .toList();
  }

  /** Each object in nested collections, without the nulls and empty Optionals. */
  static Stream<Object> members(Object entry) {
    if (entry instanceof Optional<?> optional) {
      return members(optional.orElse(null));
    }
    if (entry instanceof Object[] array) {
      return members(Arrays.asList(array));
    }
    return entry instanceof Collection<?> nested ? nested.stream().flatMap(Item::members) : Stream.ofNullable(entry);
  }

  private Item withOptions(Object member) {
    Item item = of(member);
    item.manifest.mergeFrom(manifest.build());
    return item;
  }

  void addTo(DeleteRequest.Builder request, Codec codec) {
    if (object instanceof ObjectRef reference) {
      request.addObjects(reference);
    } else {
      request.addManifests(manifest(codec));
    }
  }

  Manifest manifest(Codec codec) {
    if (object instanceof ObjectRef) {
      throw new IllegalArgumentException("an ObjectRef only names an object, and cannot be applied");
    }
    return manifest.build().toBuilder().setContent(codec.text(object)).build();
  }
}
