package assay.simulator.internal.alu;

import assay.ptx.Type;
import assay.reference.device.KernelInfo.Category;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One opcode with all of its modifiers, such as {@code fma.rn.ftz.f32}.
 *
 * <p>The caller turns immediates into bits of the source's type, negates {@code !p}, and widens the
 * result of {@code cvt} with {@link Type#extend} where the register is wider than the type.
 *
 * @param sources the types of the written source operands, in order
 * @param readsCarry whether the carry flag (0 or 1) follows the sources as one more argument
 * @param carry computes the new carry flag from the same arguments, if the form sets it
 * @param second computes {@code q} of a destination written {@code p|q}, if the form allows one
 */
public record Form(
    Type result,
    List<Type> sources,
    Category category,
    LaneFunction function,
    boolean readsCarry,
    @Nullable LaneFunction carry,
    @Nullable SecondResult second) {

  /** Like {@link LaneFunction}. Only {@code lop3.and} and {@code lop3.or} have a fifth source. */
  @FunctionalInterface
  public interface SecondResult {
    long apply(long a, long b, long c, long d, long e);
  }

  static Form of(Category category, LaneFunction function, Type result, Type... sources) {
    return new Form(result, List.of(sources), category, function, false, null, null);
  }

  Form withSecond(SecondResult predicate) {
    return new Form(result, sources, category, function, readsCarry, carry, predicate);
  }

  Form withCarry(boolean reads, @Nullable LaneFunction flag) {
    return new Form(result, sources, category, function, reads, flag, second);
  }
}
