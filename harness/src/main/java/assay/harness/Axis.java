package assay.harness;

/** A dimension of a product. */
public enum Axis {
  M,
  K,
  N
}
