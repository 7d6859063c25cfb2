package assay.simulator.internal.launch;

import assay.reference.device.DeviceLimits;
import assay.reference.device.Dim3;
import assay.reference.device.Launch;
import assay.simulator.internal.engine.Program;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an H100, and the kernel's own directives, allow a launch. */
final class Limits {
  private static final int MOST_THREADS = 1024;
  private static final int DEEPEST_BLOCK = 64;
  private static final int TALLEST_GRID = 65_535;

  private Limits() {}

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
    if (!required.isEmpty() && !fitsExactly(block, dimensions(required))) {
      return "the block is " + block + ", but .reqntid asks for " + dimensions(required);
    }
    List<Long> most = program.entry().maxThreads;
    if (!most.isEmpty() && block.count() > dimensions(most).count()) {
      return "the block is " + block + ", but .maxntid allows only " + dimensions(most);
    }
    long declared = program.info().staticSharedBytes();
    if (declared > program.mostStaticShared()) {
      return "the kernel declares %s bytes of shared memory; the limit is %s"
          .formatted(declared, program.mostStaticShared());
    }
    long room = DeviceLimits.H100.maxSharedBytes() - declared;
    if (launch.sharedBytes() < 0 || launch.sharedBytes() > room) {
      return launch.sharedBytes() + " bytes of dynamic shared memory are not within 0 and " + room;
    }
    return null;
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

  private static Dim3 dimensions(List<Long> sizes) {
    return new Dim3(
        sizes.get(0), sizes.size() > 1 ? sizes.get(1) : 1, sizes.size() > 2 ? sizes.get(2) : 1);
  }
}
