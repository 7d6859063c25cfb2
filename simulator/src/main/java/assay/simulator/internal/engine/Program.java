package assay.simulator.internal.engine;

import assay.ptx.Symbol;
import assay.reference.device.Dim3;
import assay.reference.device.KernelInfo;
import assay.reference.device.Launch;
import assay.simulator.internal.gpu.Architecture;
import assay.simulator.internal.memory.Region;
import assay.simulator.internal.memory.SharedLayout;
import assay.simulator.internal.stencil.Stencils;
import java.util.List;
import java.util.Optional;

/**
 * A kernel with everything that it calls, ready to run.
 *
 * @param functions the entry first, and in the order of their instructions
 * @param routines one for each function
 * @param mostStaticShared the bytes that the target allows static shared variables to take
 * @param constants the module's constant variables, in the order of their slots
 * @param awaitsLaunch whether it has a {@code griddepcontrol.wait}
 * @param usesSpans whether it has an instruction that goes through a {@link SpanPort}
 */
public record Program(
    Architecture architecture,
    List<Symbol.Function> functions,
    KernelInfo info,
    List<Routine> routines,
    List<Integer> parameterOffsets,
    SharedLayout shared,
    long mostStaticShared,
    List<Region> constants,
    boolean awaitsLaunch,
    boolean readsActiveMask,
    boolean usesSpans,
    Stencils stencils) {
  public Symbol.Function entry() {
    return functions.getFirst();
  }

  /** The size of a launch's clusters, if it or the kernel gives one. */
  public Optional<Dim3> cluster(Launch launch) {
    List<Long> required = entry().clusterSize;
    return launch.cluster().isPresent() || required.isEmpty()
        ? launch.cluster()
        : Optional.of(dimensions(required));
  }

  /** The one to three numbers of a directive. */
  public static Dim3 dimensions(List<Long> sizes) {
    return new Dim3(
        sizes.get(0), sizes.size() > 1 ? sizes.get(1) : 1, sizes.size() > 2 ? sizes.get(2) : 1);
  }
}
