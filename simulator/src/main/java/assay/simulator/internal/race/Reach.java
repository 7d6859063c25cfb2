package assay.simulator.internal.race;

/** The threads with which an access is atomic, or to which a fence releases: PTX's scope. */
public enum Reach {
  /** A weak access. */
  NONE,
  BLOCK,
  CLUSTER,
  DEVICE;

  public boolean covers(Reach other) {
    return compareTo(other) >= 0;
  }
}
