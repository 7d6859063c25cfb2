package assay.simulator.internal.launch;

import assay.ptx.Symbol;
import assay.reference.device.Dim3;
import assay.reference.device.Launch;
import assay.simulator.internal.engine.Program;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a GPU, and the kernel's own directives, allow a launch. */
final class Limits {
  private static final int MOST_THREADS = 1024;
  private static final int DEEPEST_BLOCK = 64;
  private static final int TALLEST_GRID = 65_535;

  /** Above eight, the host must allow a size that is not portable. */
  private static final int LARGEST_CLUSTER = 16;

  private static final long LANES = 32;
  private static final int MOST_WARPS = 64;
  private static final int MOST_REGISTERS = 255;
  private static final int REGISTER_STEP = 8;

  /** A multiprocessor has four quarters, each with this many registers for each lane. */
  private static final int QUARTERS = 4;

  private static final int REGISTERS_OF_QUARTER = 512;

  private Limits() {}

  /** Why a GPU would refuse the launch, by what ptxas said, or null. */
  static @Nullable String refusal(Ptxas.Answer answer, Launch launch) {
    if (answer instanceof Ptxas.Answer.Rejected(String error)) {
      return "ptxas rejects the PTX, and so would the driver: " + error;
    }
    if (answer instanceof Ptxas.Answer.Accepted(int registers)
        && launch.block().count() > mostWarps(registers) * LANES) {
      return "ptxas gives a thread %s registers, so a block may have %s threads, not %s; add __launch_bounds__(%3$s)"
          .formatted(registers, mostWarps(registers) * LANES, launch.block().count());
    }
    return null;
  }

  /** What stays open without an answer. ptxas fits the registers to a bound on the block. */
  static List<String> unchecked(Ptxas.Answer answer, Symbol.Function entry, Launch launch) {
    boolean bounded = !entry.maxThreads.isEmpty() || !entry.requiredThreads.isEmpty();
    long most =
        entry.mostRegisters.isEmpty()
            ? bounded ? 1 : MOST_REGISTERS
            : entry.mostRegisters.getFirst();
    if (answer instanceof Ptxas.Answer.Unknown(String why)
        && launch.block().count() > mostWarps(Math.clamp(most, 1, MOST_REGISTERS)) * LANES) {
      return List.of(
          "whether a GPU has the registers for %s's blocks of over %s threads: %s"
              .formatted(entry.name, mostWarps(MOST_REGISTERS) * LANES, why));
    }
    return List.of();
  }

  /** The warps that a multiprocessor has registers for. */
  static int mostWarps(Ptxas.Answer answer) {
    return answer instanceof Ptxas.Answer.Accepted(int registers)
        ? mostWarps(registers)
        : MOST_WARPS;
  }

  private static int mostWarps(int registers) {
    int allocated = Math.ceilDiv(Math.max(1, registers), REGISTER_STEP) * REGISTER_STEP;
    return REGISTERS_OF_QUARTER / allocated * QUARTERS;
  }

  /** Why a GPU would refuse the launch, or null. */
  static @Nullable String refusal(Program program, Launch launch) {
    Dim3 block = launch.block();
    if (!fits(launch.grid(), Integer.MAX_VALUE, TALLEST_GRID, TALLEST_GRID)) {
      return "the grid "
          + launch.grid()
          + " is not within (1, 1, 1) and (2147483647, 65535, 65535)";
    }
    if (!fits(block, MOST_THREADS, MOST_THREADS, DEEPEST_BLOCK) || block.count() > MOST_THREADS) {
      return "the block " + block + " must have 1 to 1024 threads, and at most 64 along z";
    }
    List<Long> required = program.entry().requiredThreads;
    if (!required.isEmpty() && !fitsExactly(block, Program.dimensions(required))) {
      return "the block is " + block + ", but .reqntid asks for " + Program.dimensions(required);
    }
    List<Long> most = program.entry().maxThreads;
    if (!most.isEmpty() && block.count() > Program.dimensions(most).count()) {
      return "the block is " + block + ", but .maxntid allows only " + Program.dimensions(most);
    }
    String clusters = clusterRefusal(program, launch);
    if (clusters != null) {
      return clusters;
    }
    long declared = program.info().staticSharedBytes();
    if (declared > program.mostStaticShared()) {
      return "the kernel declares %s bytes of shared memory; the limit is %s"
          .formatted(declared, program.mostStaticShared());
    }
    long room = program.architecture().limits().maxSharedBytes() - declared;
    if (launch.sharedBytes() < 0 || launch.sharedBytes() > room) {
      return launch.sharedBytes() + " bytes of dynamic shared memory are not within 0 and " + room;
    }
    return null;
  }

  private static @Nullable String clusterRefusal(Program program, Launch launch) {
    Symbol.Function entry = program.entry();
    Dim3 size = program.cluster(launch).orElse(null);
    if (size == null) {
      return entry.explicitCluster
          ? ".explicitcluster asks for a cluster size, and neither the launch nor .reqnctapercluster gives one"
          : null;
    }
    if (!program.architecture().hasClusters()) {
      return program.architecture().title() + " has no clusters";
    }
    if (!entry.clusterSize.isEmpty() && !size.equals(Program.dimensions(entry.clusterSize))) {
      return "the cluster is %s, but .reqnctapercluster asks for %s"
          .formatted(size, Program.dimensions(entry.clusterSize));
    }
    long most =
        Math.min(
            LARGEST_CLUSTER,
            entry.largestCluster.isEmpty() ? LARGEST_CLUSTER : entry.largestCluster.getFirst());
    if (!fits(size, most, most, most) || size.count() > most) {
      return "the cluster %s must have 1 to %s blocks".formatted(size, most);
    }
    Dim3 grid = launch.grid();
    return grid.x() % size.x() != 0 || grid.y() % size.y() != 0 || grid.z() % size.z() != 0
        ? "the grid %s is no multiple of the cluster %s".formatted(grid, size)
        : null;
  }

  private static boolean fits(Dim3 size, long x, long y, long z) {
    return Math.min(size.x(), Math.min(size.y(), size.z())) >= 1
        && size.x() <= x
        && size.y() <= y
        && size.z() <= z;
  }

  private static boolean fitsExactly(Dim3 size, Dim3 wanted) {
    return size.x() == wanted.x() && size.y() == wanted.y() && size.z() == wanted.z();
  }
}
