package assay.simulator.calibration;

import assay.reference.device.DeviceLimits;
import assay.simulator.calibration.StreamKernel.Kind;
import assay.simulator.calibration.Walk.Layout;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** The trials of a calibration. A name says all about its trial, so saved times stay valid. */
public final class Microbenchmarks {
  private static final int MIB = 1 << 20;
  private static final int OVERLAP_CAPABILITY = 90;
  private static final int MIXES = 160;

  private final int multiprocessors;
  private final boolean canOverlap;
  private final Map<String, Trial> trials = new LinkedHashMap<>();

  private Microbenchmarks(DeviceLimits device) {
    multiprocessors = device.multiprocessors();
    canOverlap = device.computeCapability() >= OVERLAP_CAPABILITY;
  }

  /** They are shuffled, so that any first part is a fair sample. */
  public static List<Trial> of(DeviceLimits device) {
    var suite = new Microbenchmarks(device);
    suite.launches();
    suite.instructions();
    suite.latencies();
    suite.bandwidths();
    suite.patterns();
    suite.writes();
    suite.mixes();
    var all = new ArrayList<>(suite.trials.values());
    Collections.shuffle(all, new Random(1));
    return all;
  }

  /** Blocks that do nothing, or one load. */
  private void launches() {
    for (boolean overlap : new boolean[] {false, true}) {
      var load = new StreamKernel(Kind.LOAD, 16, 1, 0, false, overlap);
      var dot = new StreamKernel(Kind.DOT, 16, 1, 0, false, overlap);
      add(Walk.of(load, Layout.BLOCK, 1, 1, 0));
      for (int each : new int[] {1, 4, 16, 64}) {
        for (int warps : new int[] {1, 4, 16}) {
          add(Walk.of(load, Layout.BLOCK, each * multiprocessors, warps, 0));
          Walk once = Walk.of(dot, Layout.BLOCK, each * multiprocessors, warps, 1);
          add(each == 1 ? once.warmed() : once);
          addIfCold(once);
        }
        add(Walk.of(load, Layout.BLOCK, each * multiprocessors, 8, 0).withShared(48));
      }
    }
  }

  private void instructions() {
    for (Chain chain : Chain.values()) {
      add(chain.trial(1, 32, multiprocessors, 1, 32));
      add(chain.trial(1, 32, multiprocessors, 16, 16));
      add(chain.trial(4, 32, 4 * multiprocessors, 8, 16));
    }
    for (int length : new int[] {2, 8}) {
      add(Chain.FMA.trial(1, length, multiprocessors, 1, 256));
      add(Chain.FMA.trial(1, length, 4 * multiprocessors, 8, 256));
    }
    // A last wave that is nearly empty.
    for (int quarters : new int[] {1, 4, 5, 8, 9, 17, 33}) {
      add(Chain.FMA.trial(4, 32, quarters * multiprocessors / 4, 16, 32));
    }
  }

  /** One load after another, from DRAM, L2 and L1. */
  private void latencies() {
    for (int width : new int[] {4, 16}) {
      StreamKernel load = StreamKernel.of(Kind.LOAD, width, 1);
      for (int trips : new int[] {1, 2, 8, 32}) {
        add(Walk.of(load, Layout.WARP, multiprocessors, 4, trips).warmed());
        add(Walk.of(load, Layout.COMMON, multiprocessors, 4, trips).warmed());
        add(Walk.of(load, Layout.REPEAT, multiprocessors, 4, 8 * trips).warmed());
        addIfCold(Walk.of(load, Layout.WARP, multiprocessors, 4, trips));
        addIfCold(Walk.of(load, Layout.GRID, multiprocessors, 8, trips));
      }
    }
    for (int width : new int[] {1, 2}) {
      StreamKernel load = StreamKernel.of(Kind.LOAD, width, 1);
      add(Walk.of(load, Layout.WARP, multiprocessors, 4, 128));
      add(Walk.of(load, Layout.WARP, 8 * multiprocessors, 4, 64));
    }
  }

  /** From a few loads in flight to a saturated bus, and from what fits L2 to what does not. */
  private void bandwidths() {
    for (int slots : new int[] {1, 4}) {
      StreamKernel load = StreamKernel.of(Kind.LOAD, 16, slots);
      for (int each : new int[] {1, 2, 4, 8, 16}) {
        for (int mib : new int[] {2, 8, 32, 96}) {
          addIfCold(sized(load, Layout.GRID, each * multiprocessors, 8, mib));
        }
        add(sized(load, Layout.GRID, each * multiprocessors, 8, 12).warmed());
        add(Walk.of(load, Layout.COMMON, each * multiprocessors, 8, 16).warmed());
      }
      for (int blocks : new int[] {4, 16, 64}) {
        add(sized(load, Layout.BLOCK, blocks, 16, 4));
      }
    }
    StreamKernel load = StreamKernel.of(Kind.LOAD, 16, 4);
    for (int mib : new int[] {4, 16, 20, 24, 28, 32, 40, 48, 64}) {
      add(sized(load, Layout.GRID, 2 * multiprocessors, 8, mib).warmed());
      add(Walk.of(load, Layout.BLOCK, 32 * mib, 8, 2).withPasses(4));
    }
  }

  /** Accesses that are not coalesced. */
  private void patterns() {
    for (int width : new int[] {2, 4, 16}) {
      StreamKernel load = StreamKernel.of(Kind.LOAD, width, 4);
      for (int gap : new int[] {0, 32, 64, 128}) {
        Walk walk = Walk.of(load, Layout.WARP, 4 * multiprocessors, 8, 2).withGap(gap);
        add(walk);
        add(walk.warmed());
        add(Walk.of(load, Layout.REPEAT, 4 * multiprocessors, 8, 16).withGap(gap).warmed());
      }
      for (int blocks : new int[] {32, multiprocessors, 4 * multiprocessors}) {
        add(sized(load, Layout.LANE, blocks, 4, 8));
        add(sized(StreamKernel.of(Kind.LOAD, width, 1), Layout.LANE, blocks, 2, 4));
      }
    }
  }

  private void writes() {
    for (Kind kind : List.of(Kind.STORE, Kind.COPY)) {
      for (int width : new int[] {2, 16}) {
        StreamKernel kernel = StreamKernel.of(kind, width, 4);
        for (int mib : new int[] {2, 8, 16, 32, 64}) {
          add(sized(kernel, Layout.BLOCK, 16 * multiprocessors, 4, mib));
        }
        add(sized(kernel, Layout.LANE, 4 * multiprocessors, 4, 4));
        add(Walk.of(kernel, Layout.WARP, 4 * multiprocessors, 4, 4).withGap(64));
      }
    }
    StreamKernel atomic = StreamKernel.of(Kind.ATOMIC, 4, 1);
    for (int trips : new int[] {1, 8}) {
      add(Walk.of(atomic, Layout.BLOCK, 8 * multiprocessors, 4, trips));
      add(Walk.of(atomic, Layout.COMMON, 8 * multiprocessors, 4, trips));
    }
  }

  /** Kernels shaped like a GEMV, in which several limits are near. */
  private void mixes() {
    var random = new Random(2);
    var kernels = new ArrayList<StreamKernel>();
    for (int i = 0; i < MIXES / 5; i++) {
      boolean ring = i % 3 == 0;
      int width = ring ? 16 : pick(random, 2, 4, 8, 16, 16);
      kernels.add(
          new StreamKernel(
              ring ? Kind.RING : Kind.DOT,
              width,
              width == 16 ? pick(random, 1, 2, 4) : pick(random, 1, 2, 4, 8),
              ring ? pick(random, 8, 24, 48) : pick(random, 0, 0, 4, 16),
              !ring && random.nextInt(4) == 0,
              i % 2 == 0));
    }
    for (int i = 0; i < MIXES; i++) {
      StreamKernel kernel = kernels.get(i % kernels.size());
      int warps = kernel.kind() == Kind.RING ? pick(random, 4, 8, 16) : pick(random, 1, 2, 4, 8);
      int mib = pick(random, 1, 2, 4, 8, 16, 32);
      int most = mib * MIB / (warps * Walk.LANES * kernel.slots() * kernel.width());
      int blocks = Math.min(most, pick(random, 64, 128, 256, 384, 768, 1536, 4096, 12288));
      Layout layout = random.nextBoolean() ? Layout.BLOCK : Layout.WARP;
      Walk walk = Walk.of(kernel, layout, blocks, warps, Math.min(most / blocks, 64));
      addIfCold(walk.withPasses(pick(random, 1, 1, 1, 1, 4)));
    }
  }

  private static int pick(Random random, int... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private static Walk sized(StreamKernel kernel, Layout layout, int blocks, int warps, int mib) {
    int trip = blocks * warps * Walk.LANES * kernel.slots() * kernel.width();
    return Walk.of(kernel, layout, blocks, warps, Math.max(1, (mib * MIB + trip / 2) / trip));
  }

  /** The copies of less than this would fit L2 together. */
  private void addIfCold(Walk walk) {
    if (walk.bytes() >= MIB / 4) {
      add(walk);
    }
  }

  private void add(Walk walk) {
    if (canOverlap || !walk.kernel().overlap()) {
      add(walk.trial());
    }
  }

  private void add(Trial trial) {
    trials.put(trial.name(), trial);
  }
}
