package assay.cli.mutation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** The mutants that the benchmark's figures rest on. */
class MutatorTest {
  @Test
  void eachOperatorChangesOneThingAndKeepsTypes() {
    assertThat(Operator.CONSTANT.apply("add.s32 %r1, %r2, 8;", List.of()))
        .containsExactly("add.s32 %r1, %r2, 7;", "add.s32 %r1, %r2, 9;");
    assertThat(Operator.CONDITION.apply("setp.le.s32 %p1, %r1, 3;", List.of()))
        .containsExactly("setp.lt.s32 %p1, %r1, 3;");
    assertThat(Operator.OPERATION.apply("xor.b32 %r1, %r2, 1;", List.of())).isEmpty();
    assertThat(
            Operator.OPERAND.apply(
                "neg.s32 %r1, %r2;", List.of("mov.u32 %r3, 0;", "mov.u64 %rd4, 0;")))
        .containsExactly("neg.s32 %r1, %r3;");
    assertThat(Operator.DELETION.apply("bar.sync 0;", List.of())).containsExactly("");
    assertThat(Operator.NUMBER.apply("mov.f32 %f1, 0f3F800000;", List.of()))
        .containsExactly("mov.f32 %f1, 0f40000000;");
  }

  @Test
  void drawsDistinctMutantsInAnOrderThatTheSeedFixes() {
    var kernels =
        new TreeMap<>(Map.of("k", List.of(".reg .b32 %r<3>;", "add.s32 %r1, %r2, 8;", "ret;")));
    List<Mutant> all = Mutator.draw(kernels, 4, 1);
    assertThat(all).doesNotHaveDuplicates().allMatch(mutant -> mutant.line() == 2);
    assertThat(Mutator.draw(kernels, 2, 1)).isEqualTo(all.subList(0, 2));
    assertThatIllegalArgumentException().isThrownBy(() -> Mutator.draw(kernels, 5, 1));
  }
}
