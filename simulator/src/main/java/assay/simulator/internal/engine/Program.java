package assay.simulator.internal.engine;

import assay.ptx.Symbol;
import assay.reference.device.KernelInfo;
import assay.simulator.internal.gpu.Architecture;
import assay.simulator.internal.memory.Region;
import assay.simulator.internal.memory.SharedLayout;
import java.util.List;

/**
 * A kernel with everything that it calls, ready to run.
 *
 * @param functions the entry first, and in the order of their instructions
 * @param routines one for each function
 * @param mostStaticShared the bytes that the target allows static shared variables to take
 * @param constants the module's constant variables, in the order of their slots
 * @param awaitsLaunch whether it has a {@code griddepcontrol.wait}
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
    boolean readsActiveMask) {
  public Symbol.Function entry() {
    return functions.getFirst();
  }
}
