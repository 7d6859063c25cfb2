package assay.reference.format.part;

import java.util.Optional;

/**
 * What a field is to a weight, which is {@code (CODE · SIGN − ZERO_POINT) · (SCALE · SUB_SCALE /
 * SCALE_DIVISOR + SCALE_ADDEND) + OFFSET + OFFSET_SCALE · SUB_OFFSET}. A format has only some of
 * these.
 */
public enum Role {
  CODE,
  SIGN,
  ZERO_POINT,
  SCALE,
  SUB_SCALE,
  OFFSET,
  OFFSET_SCALE,
  SUB_OFFSET,
  /** For each k, the group whose zero point and scale it has. */
  GROUP_INDEX,
  SCALE_DIVISOR,
  SCALE_ADDEND,
  /** What each code stands for, where files hold that. The codes' encoding is the usual table. */
  CODE_TABLE,
  SUB_SCALE_TABLE;

  /** Whether one line serves all outputs. */
  public boolean isShared() {
    return compareTo(GROUP_INDEX) >= 0;
  }

  /** The role whose codes this one is the table of. */
  public Optional<Role> tabulates() {
    return switch (this) {
      case CODE_TABLE -> Optional.of(CODE);
      case SUB_SCALE_TABLE -> Optional.of(SUB_SCALE);
      default -> Optional.empty();
    };
  }
}
