package io.applyd.josdk;

import io.applyd.MemberEvent;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The objects that one custom resource's set applies or reads, as applyd's watch last saw them.
 *
 * <p>Like any cache it can lag, so an object that is absent here may exist. To keep a generated value, use
 * {@link io.applyd.Item#keepLive}.
 */
public final class LiveObjects {
  private final List<MemberEvent> members;

  LiveObjects(List<MemberEvent> members) {
    this.members = members;
  }

  /**
   * The object of this kind and name.
   *
   * @throws IllegalStateException if several namespaces have one; {@link #list} gives them all
   */
  public <T extends HasMetadata> Optional<T> get(Class<T> type, String name) {
    List<MemberEvent> found = ofKind(type).filter(member -> member.object().getName().equals(name)).toList();
    if (found.size() > 1) {
      throw new IllegalStateException("the set has " + found.size() + " objects of one kind and name: " + found);
    }
    return found.stream().findFirst().map(member -> member.objectAs(type));
  }

  /** The objects of this kind, in no order. */
  public <T extends HasMetadata> List<T> list(Class<T> type) {
    return ofKind(type).map(member -> member.objectAs(type)).toList();
  }

  @Override
  public String toString() {
    return "LiveObjects" + members;
  }

  private Stream<MemberEvent> ofKind(Class<? extends HasMetadata> type) {
    return members.stream()
        .filter(member -> member.object().getKind().equals(HasMetadata.getKind(type)))
        .filter(member -> member.object().getApiVersion().equals(HasMetadata.getApiVersion(type)));
  }
}
