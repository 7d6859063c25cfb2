package assay.simulator.internal.engine;

/**
 * Notices, by Brent's method, when threads that change no memory come back to a state that they
 * were in before. They will then go round for ever.
 */
public final class Watchdog {
  private long saved;
  private long samples;

  public static long mix(long hash, long value) {
    long mixed = (hash + value + 1) * 0x9e3779b97f4a7c15L;
    return mixed ^ mixed >>> 29;
  }

  public void reset() {
    samples = 0;
  }

  public boolean hasSeen(long fingerprint) {
    if (samples > 0 && fingerprint == saved) {
      return true;
    }
    if (Long.bitCount(++samples) == 1) {
      saved = fingerprint;
    }
    return false;
  }
}
