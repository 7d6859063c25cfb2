package assay.ptx;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A state space. {@link #GENERIC} stands for none: the address decides. */
public enum Space {
  GENERIC,
  GLOBAL,
  SHARED,
  /** The shared memory of every block of a cluster. */
  CLUSTER,
  LOCAL,
  CONST,
  PARAM;

  /** The space that a modifier names, or null. */
  public static @Nullable Space find(String modifier) {
    return switch (modifier) {
      case "global" -> GLOBAL;
      case "shared", "shared::cta" -> SHARED;
      case "shared::cluster" -> CLUSTER;
      case "local" -> LOCAL;
      case "const" -> CONST;
      case "param", "param::entry", "param::func" -> PARAM;
      default -> null;
    };
  }

  @Override
  public String toString() {
    return this == CLUSTER ? "shared::cluster" : name().toLowerCase(Locale.ROOT);
  }
}
