package io.applyd.josdk;

import io.applyd.MemberEvent;
import io.applyd.v1.ObjectRef;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The latest Member event of each object, by the uid of its set's owner. */
final class MemberCache {
  private record Key(String setName, String apiVersion, String kind, String namespace, String name) {}

  private Map<String, Map<Key, MemberEvent>> served = new HashMap<>();
  /** The same map, except between a new stream's start and its Synced. */
  private Map<String, Map<Key, MemberEvent>> filling = served;

  synchronized void put(MemberEvent member) {
    ObjectRef object = member.object();
    Key key =
        new Key(member.setName(), object.getApiVersion(), object.getKind(), object.getNamespace(), object.getName());
    String owner = member.owner().map(ObjectRef::getUid).orElse("");

    Map<Key, MemberEvent> members = filling.computeIfAbsent(owner, uid -> new HashMap<>());
    if (member.deleted()) {
      members.remove(key);
    } else {
      members.put(key, member);
    }
    if (members.isEmpty()) {
      filling.remove(owner);
    }
  }

  /** A new stream sends all that exists, and nothing about what went meanwhile. */
  synchronized void startOver() {
    filling = new HashMap<>();
  }

  synchronized void synced() {
    served = filling;
  }

  synchronized LiveObjects of(String ownerUid) {
    return new LiveObjects(List.copyOf(served.getOrDefault(ownerUid, Map.of()).values()));
  }
}
