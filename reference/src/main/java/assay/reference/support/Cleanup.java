package assay.reference.support;

import java.io.IOException;
import java.io.InterruptedIOException;

/** An action that runs once: when this is closed, or before that if the JVM stops, as on Ctrl-C. */
public final class Cleanup implements AutoCloseable {
  /** Makes what is to be cleaned up. */
  @FunctionalInterface
  public interface Source<T> {
    T get() throws IOException;
  }

  private final Runnable action;
  private final Thread hook = new Thread(this::runOnce);
  private boolean done;

  public Cleanup(Runnable action) {
    this.action = action;
  }

  /**
   * Call it once. The action cannot run meanwhile, and nothing is made once the JVM is stopping.
   */
  public synchronized <T> T acquire(Source<T> source) throws IOException {
    try {
      Runtime.getRuntime().addShutdownHook(hook);
    } catch (IllegalStateException _) {
      throw new InterruptedIOException("interrupted");
    }
    return source.get();
  }

  private synchronized void runOnce() {
    if (!done) {
      done = true;
      action.run();
    }
  }

  @Override
  public void close() {
    runOnce();
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException _) {
      // The JVM is stopping, and the hook has nothing left to do.
    }
  }
}
