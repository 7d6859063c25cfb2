package assay.reference.format.part;

/**
 * What a field is to a weight, which is {@code (CODE · SIGN − ZERO_POINT) · SCALE · SUB_SCALE +
 * OFFSET + OFFSET_SCALE · SUB_OFFSET}. A format has only some of these.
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
  /** For each k, the group whose zero point and scale it has. One line serves all outputs. */
  GROUP_INDEX
}
