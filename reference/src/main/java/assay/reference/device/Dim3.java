package assay.reference.device;

/** The size of a grid or a block, or a place in one. The device decides which sizes it accepts. */
public record Dim3(long x, long y, long z) {
  public static Dim3 of(long x) {
    return new Dim3(x, 1, 1);
  }

  public long count() {
    return x * y * z;
  }

  @Override
  public String toString() {
    return "(" + x + ", " + y + ", " + z + ")";
  }
}
