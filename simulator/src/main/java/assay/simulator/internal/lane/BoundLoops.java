package assay.simulator.internal.lane;

import assay.simulator.internal.alu.LaneFunction;
import java.io.IOException;
import java.io.InputStream;
import java.lang.constant.ConstantDescs;
import java.lang.invoke.MethodHandles;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/** Makes the copies of {@link BoundLoop}. */
final class BoundLoops {
  private static final Map<LaneFunction, WarpFunction> MADE = new ConcurrentHashMap<>();

  private BoundLoops() {}

  static WarpFunction of(LaneFunction function) {
    return MADE.computeIfAbsent(function, BoundLoops::define);
  }

  static LaneFunction functionOf(MethodHandles.Lookup copy) {
    try {
      return MethodHandles.classData(copy, ConstantDescs.DEFAULT_NAME, LaneFunction.class);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }

  private static WarpFunction define(LaneFunction function) {
    try (InputStream template = BoundLoops.class.getResourceAsStream("BoundLoop.class")) {
      return (WarpFunction)
          MethodHandles.lookup()
              .defineHiddenClassWithClassData(
                  Objects.requireNonNull(template).readAllBytes(), function, true)
              .lookupClass()
              .getDeclaredConstructor()
              .newInstance();
    } catch (IOException | ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }
}
