package assay.simulator.internal.memory;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The launches that may still be running when the next one starts early. */
public final class LaunchesAhead {
  /** A GPU runs no more kernels than this at once. */
  private static final int MOST_RUNNING = 128;

  /** The newest is first. */
  public final List<Footprint> running = new ArrayList<>();

  /** Whether any code on the device could start early. Until then no footprint is kept. */
  public boolean matter;

  /** Adds a launch, which lets the next start either before or after those ahead have ended. */
  public void add(Footprint launch, boolean keepsEarlier) {
    if (!keepsEarlier) {
      running.clear();
    } else if (running.size() == MOST_RUNNING) {
      running.removeLast();
    }
    running.addFirst(launch);
  }

  public @Nullable Footprint newest() {
    return running.isEmpty() ? null : running.getFirst();
  }

  /** The host has waited for the device. */
  public void end() {
    running.clear();
  }
}
