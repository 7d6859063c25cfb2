package assay.ptx;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A state space. {@link #GENERIC} stands for none: the address decides. */
public enum Space {
  GENERIC,
  GLOBAL,
  SHARED,
  LOCAL,
  CONST,
  PARAM;

  /** The space that a modifier names, or null. A block is a cluster of one. */
  public static @Nullable Space find(String modifier) {
    return switch (modifier) {
      case "global" -> GLOBAL;
      case "shared", "shared::cta", "shared::cluster" -> SHARED;
      case "local" -> LOCAL;
      case "const" -> CONST;
      case "param", "param::entry", "param::func" -> PARAM;
      default -> null;
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
