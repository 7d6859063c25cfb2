package assay.simulator.internal.engine;

/** Unwinds an attempt at a launch. */
public final class Stop extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Why the attempt ends. */
  public enum Reason {
    /** The findings say why. */
    FINISHED,
    /** A page that was taken to be read-only is written. */
    RETRACK,
    /** Blocks that run side by side did something whose outcome depends on their order. */
    SERIALIZE
  }

  public final Reason reason;

  public Stop(Reason reason) {
    super(reason.name(), null, false, false);
    this.reason = reason;
  }

  /** Ends the launch after a finding from which it cannot go on. */
  public static Stop finished() {
    return new Stop(Reason.FINISHED);
  }
}
