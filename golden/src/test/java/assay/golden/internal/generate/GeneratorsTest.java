package assay.golden.internal.generate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.files.Claim;
import assay.files.Computes;
import assay.golden.Expected;
import assay.golden.internal.generate.Values.ActivationStyle;
import assay.golden.internal.generate.Values.Level;
import assay.golden.internal.generate.Values.WeightStyle;
import assay.harness.Axis;
import assay.harness.Dice;
import assay.harness.Sizes;
import assay.reference.BadInputException;
import assay.reference.Contract;
import assay.reference.Expression;
import assay.reference.FloatType;
import assay.reference.Tensor;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.Layout;
import assay.reference.format.NBitsFormat;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class GeneratorsTest {
  private static final Computes DENSE =
      Computes.of(new DenseFormat(FloatType.F16, Layout.NK), FloatType.F16);

  private static List<Sizes> draw(String requires, int count) {
    var domain = new Domain(Claim.of(List.of(DENSE)).requiring(requires));
    var picker = new SizePicker(domain.constants());
    var dice = new Dice(1);
    return Stream.generate(
            () ->
                domain.draw(
                    DENSE,
                    domain.space(DENSE).smallest(),
                    dice.shuffled(List.of(Axis.values())),
                    _ -> true,
                    picker,
                    dice))
        .limit(count)
        .toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "K % 4096 == 0 && N % 1000 == 999 && M == 7; 60",
        "(K == 4096 && N == 12288) || (K == 2560 && N == 1024); 30",
        "K == 2 * N && M < 4; 60",
        "K * N <= 100000 && (M == 1 || K % 8 == 0); 100",
        "K * N == 4099 * 3; 20",
        "K > 5 && 1000 / (K - 5) > 3; 100"
      })
  void shapesSatisfyTheConditionAndVary(String requires, int distinct) {
    List<Sizes> drawn = draw(requires, 200);
    Expression condition = Expression.parse(requires);
    assertThat(drawn).allMatch(s -> condition.evaluate(s.m(), s.k(), s.n()) != 0);
    assertThat(Set.copyOf(drawn)).hasSizeGreaterThan(distinct);
  }

  @Test
  void shapesReachEdgesAndLimits() {
    List<Sizes> drawn = draw("1", 4000);
    assertThat(drawn.stream().map(Sizes::m).distinct()).hasSize(64);
    assertThat(drawn.stream().map(Sizes::k))
        .contains(1, 31, 32, 33, 255, 257, 1024, 1025, 4096, 65_536);
    assertThat(drawn.stream().map(Sizes::n)).contains(1, 7, 9, 65_537, 151_936, 262_144);
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "K % 2 == 2", "M > 64", "K + N < 2"})
  void aConditionThatNothingMeetsIsRefused(String requires) {
    assertThatThrownBy(() -> draw(requires, 1))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("no shape", requires);
  }

  @ParameterizedTest
  @EnumSource(FloatType.class)
  void valuesStayInRangeAndMostlyShowSomething(FloatType sums) {
    var dice = new Dice(2);
    List<Computes> all = Computes.all();
    int telling = 0;
    for (int i = 0; i < 400; i++) {
      Computes computes = Domain.pick(all, dice).withContract(Contract.DEFAULT.withSums(sums));
      Format format = computes.format();
      Sizes plain =
          Sizes.of(2, format.kStep() * dice.logUniform(1024 / format.kStep()), 3 * format.nStep());
      Operands operands =
          Operands.generate(
              computes, Domain.withBatch(computes, plain, dice), Values.draw(dice, true), 1);
      assertThat(operands.expected().getFirst().inRange()).isTrue();
      telling += operands.expected().getFirst().zerosPass() ? 0 : 1;
    }
    assertThat(telling).isGreaterThan(260);
  }

  @Test
  void drawsReachTheLargestInteger() {
    var dice = new Dice(3);
    assertThat(Stream.generate(() -> dice.logUniform(Integer.MAX_VALUE)).limit(300))
        .allMatch(drawn -> drawn > 0)
        .anyMatch(drawn -> drawn >= 1 << 30);
  }

  @Test
  void faintWeightsKeepAWholeLongRowExactInNarrowSums() {
    Computes computes =
        Computes.of(new NBitsFormat(4, 32, NBitsFormat.ZeroPoints.PACKED), FloatType.BF16)
            .withContract(Contract.DEFAULT.withSums(FloatType.BF16));
    Values values = Values.plain(1).with(WeightStyle.FAINT);
    Operands operands = Operands.generate(computes, Sizes.of(1, 16_384, 32), values, 1);
    Tensor x = operands.calls().getFirst().x();
    assertThat(LongStream.range(0, x.count()).filter(i -> x.getFloat(i) == 0).count()).isZero();
    Expected expected = operands.expected().getFirst();
    assertThat(LongStream.range(0, 32).filter(n -> expected.bound((int) n) == 0).count())
        .isGreaterThan(20);
  }

  @Test
  void valuesReachBothEndsOfTheRange() {
    var seen = new HashSet<Float>();
    for (int seed = 0; seed < 60; seed++) {
      Level level = seed % 2 == 0 ? Level.SMALL_ACTIVATIONS : Level.LARGE_ACTIVATIONS;
      Values values = Values.plain(seed).with(ActivationStyle.WILD).with(level);
      Tensor x = Operands.generate(DENSE, Sizes.of(4, 64, 1), values, 1).calls().getFirst().x();
      LongStream.range(0, x.count()).forEach(i -> seen.add(x.getFloat(i)));
    }
    assertThat(seen).contains(65_504f, -65_504f, 0x1p-24f, -0f);
  }

  @ParameterizedTest
  @EnumSource(names = {"SIGNS", "ONES", "INTEGERS"})
  void probesHaveNoErrorButTheFinalRoundingAtTheLongestK(ActivationStyle style) {
    Computes computes =
        Computes.of(new NBitsFormat(4, 32, NBitsFormat.ZeroPoints.PACKED), FloatType.F32);
    for (int seed = 0; seed < 5; seed++) {
      Values values = Values.plain(seed).with(WeightStyle.EXACT).with(style);
      Expected expected =
          Operands.generate(computes, Sizes.of(1, 65_536, 1), values, 1).expected().getFirst();
      assertThat(expected.bound(0)).isZero();
    }
  }
}
