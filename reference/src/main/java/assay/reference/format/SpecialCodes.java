package assay.reference.format;

/** How to read the two small-float codes on which MLX and the OCP standard disagree. */
public enum SpecialCodes {
  /** E4M3 0x7F is 480, and E8M0 255 is infinity. The default, since the files are MLX's. */
  MLX,
  /** Both are NaN. */
  OCP
}
