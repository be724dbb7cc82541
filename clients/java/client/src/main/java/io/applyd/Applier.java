package io.applyd;

import java.util.Collection;
import java.util.Map;

/**
 * The calls of {@link ApplydClient} that a reconcile makes. Code that takes this can be tested with a stub, which
 * answers with an {@link Outcome#builder} or throws an {@link ApplydException}.
 */
public interface Applier {
  /** See {@link ApplydClient#apply(Collection, ApplyOptions)}. */
  Outcome apply(Collection<?> objects, ApplyOptions options);

  /** Applies with the default options. */
  default Outcome apply(Collection<?> objects) {
    return apply(objects, new ApplyOptions());
  }

  /** See {@link ApplydClient#applyStatus(Object, Collection, Object, StatusOptions)}. */
  Outcome applyStatus(Object object, Collection<?> conditions, Object status, StatusOptions options);

  /** Applies a status that holds only these conditions. */
  default Outcome applyStatus(Object object, Collection<?> conditions) {
    return applyStatus(object, conditions, Map.of(), new StatusOptions());
  }

  /** See {@link ApplydClient#delete(Collection, DeleteOptions)}. */
  Outcome delete(Collection<?> objects, DeleteOptions options);

  /** Deletes with the default options. */
  default Outcome delete(Collection<?> objects) {
    return delete(objects, new DeleteOptions());
  }

  /** See {@link ApplydClient#finalize(Object, FinalizeOptions)}. */
  Outcome finalize(Object owner, FinalizeOptions options);

  /** Finalizes with the default options. */
  default Outcome finalize(Object owner) {
    return finalize(owner, new FinalizeOptions());
  }
}
