package io.applyd;

import io.applyd.v1.Member;
import io.applyd.v1.ObjectRef;
import java.util.Optional;

/** The latest state of an object that a set applies or reads. Only {@link #objectAs} gives out secret values. */
public final class MemberEvent {
  private final Member member;
  private final Codec codec;

  MemberEvent(Member member, Codec codec) {
    this.member = member;
    this.codec = codec;
  }

  /** The object's name, uid and resourceVersion. */
  public ObjectRef object() {
    return member.getObject();
  }

  /** Whether it is gone, or no longer concerns this set. */
  public boolean deleted() {
    return member.getDeleted();
  }

  /** The set's owner, if it has one. */
  public Optional<ObjectRef> owner() {
    return member.hasOwner() ? Optional.of(member.getOwner()) : Optional.empty();
  }

  /** As in {@link ApplyOptions#setName}. */
  public String setName() {
    return member.getSetName();
  }

  /** False if the object is deleted, too large for an event, or past applyd's {@code --watch-memory}. */
  public boolean hasContent() {
    return !member.getObjectJson().isEmpty();
  }

  /**
   * The object, as a model, a Map or a String of JSON.
   *
   * @throws IllegalStateException unless it {@link #hasContent}
   */
  public <T> T objectAs(Class<T> type) {
    if (!hasContent()) {
      throw new IllegalStateException("the event for " + name() + " holds no object: see hasContent()");
    }
    return codec.read(member.getObjectJson(), type);
  }

  @Override
  public String toString() {
    return "MemberEvent[" + name() + (deleted() ? ", deleted]" : "]");
  }

  private String name() {
    String namespace = object().getNamespace();
    return object().getKind() + " " + (namespace.isEmpty() ? "" : namespace + "/") + object().getName();
  }
}
