package assay.golden.internal.generate;

/** A dimension of a product. */
public enum Axis {
  M,
  K,
  N
}
