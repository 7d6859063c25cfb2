package assay.reference.simd;

import java.util.Optional;

/** Decides once whether the Vector API twins can run. Nothing else loads them unasked. */
public final class Simd {
  private static final Optional<String> OBSTACLE = findObstacle();

  private Simd() {}

  public static boolean available() {
    return OBSTACLE.isEmpty();
  }

  /** For reports: the vector width, or why there is none. */
  public static String description() {
    return OBSTACLE
        .map(why -> "scalar, because " + why)
        .orElseGet(() -> "Vector API, " + Species.bits() + "-bit");
  }

  private static Optional<String> findObstacle() {
    Optional<String> obstacle;
    try {
      Class.forName("jdk.incubator.vector.FloatVector", false, Simd.class.getClassLoader());
      obstacle =
          Species.bits() < Species.LEAST_BITS
              ? Optional.of("this CPU has no 128-bit vectors")
              : Optional.empty();
    } catch (ClassNotFoundException _) {
      obstacle = Optional.of("Java was started without --add-modules=jdk.incubator.vector");
    }
    obstacle.ifPresent(
        why -> System.err.println("assay: using slower scalar code, because " + why));
    return obstacle;
  }
}
