package assay.simulator.internal.ops;

import assay.reference.device.KernelInfo;
import assay.simulator.internal.engine.Control;
import assay.simulator.internal.engine.Op;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A decoded statement: operations, or else a transfer of control.
 *
 * @param targets the statements to which it may branch
 * @param continues whether the lanes that execute it may reach the next statement
 */
record Step(
    KernelInfo.Category category,
    List<Op> ops,
    @Nullable Control control,
    List<Integer> targets,
    boolean continues) {

  static Step of(KernelInfo.Category category, Op op) {
    return of(category, List.of(op));
  }

  static Step of(KernelInfo.Category category, List<Op> ops) {
    return new Step(category, ops, null, List.of(), true);
  }

  static Step of(KernelInfo.Category category, Control control) {
    return new Step(category, List.of(), control, List.of(), true);
  }

  /** A hint, which changes no result. */
  static Step nothing(KernelInfo.Category category) {
    return of(category, List.of());
  }

  static Step jump(Control control, List<Integer> targets) {
    return new Step(KernelInfo.Category.CONTROL, List.of(), control, targets, false);
  }
}
