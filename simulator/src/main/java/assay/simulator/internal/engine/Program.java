package assay.simulator.internal.engine;

import assay.ptx.Symbol;
import assay.reference.device.KernelInfo;
import assay.simulator.internal.memory.Region;
import java.util.List;
import java.util.Map;

/**
 * A kernel with everything that it calls, ready to run.
 *
 * @param functions the entry first, and in the order of their instructions
 * @param routines one for each function
 * @param shared the static shared variables and their addresses
 * @param mostStaticShared the bytes that the target allows those to take
 * @param constants the module's constant variables, in the order of their slots
 * @param awaitsLaunch whether it has a {@code griddepcontrol.wait}
 */
public record Program(
    List<Symbol.Function> functions,
    KernelInfo info,
    List<Routine> routines,
    List<Integer> parameterOffsets,
    Map<Symbol.Variable, Long> shared,
    long mostStaticShared,
    String dynamicSharedName,
    List<Region> constants,
    boolean awaitsLaunch,
    boolean readsActiveMask) {
  public Symbol.Function entry() {
    return functions.getFirst();
  }
}
