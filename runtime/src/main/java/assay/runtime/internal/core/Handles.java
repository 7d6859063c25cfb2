package assay.runtime.internal.core;

import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Optional;

/** The objects that a program knows by opaque pointers. No value is given twice. */
public final class Handles {
  private static final int STEP = 16;

  private final Map<Long, Object> objects = new HashMap<>();
  private final IdentityHashMap<Object, Long> handles = new IdentityHashMap<>();

  /** Far below where Linux maps anything, so a program that follows one crashes. */
  private long next = 0xa55L << 32;

  /** The object's handle, which is new if it has none. */
  public long of(Object object) {
    Long known = handles.get(object);
    if (known != null) {
      return known;
    }
    next += STEP;
    handles.put(object, next);
    objects.put(next, object);
    return next;
  }

  public <T> Optional<T> find(long handle, Class<T> type) {
    return Optional.ofNullable(objects.get(handle)).filter(type::isInstance).map(type::cast);
  }

  public <T> T get(long handle, Class<T> type) {
    return find(handle, type).orElseThrow(Status.INVALID_RESOURCE_HANDLE::error);
  }

  public void remove(Object object) {
    objects.remove(handles.remove(object));
  }
}
