package assay.reference;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FloatTypeTest {
  @ParameterizedTest
  @EnumSource(names = {"F16", "BF16"})
  void everyValueSurvivesAndEveryTieGoesToEven(FloatType type) {
    int infinity = type.encode(Float.POSITIVE_INFINITY);
    for (int bits = 0; bits < infinity; bits++) {
      double value = type.decode(bits);
      double middle = value + type.ulp(value) / 2;
      float even = type.decode(bits + bits % 2);
      float above = type.decode(bits + 1);
      boolean right =
          type.encode((float) value) == bits
              && type.holds(-value)
              && !type.holds(middle)
              && type.round(middle) == even
              && type.decode(type.encode((float) middle)) == even
              && type.round(Math.nextDown(middle)) == value
              && type.round(-Math.nextUp(middle)) == -above;
      assertThat(right).as("pattern %s", bits).isTrue();
    }
  }

  @Test
  void limitsAreTheStandardOnes() {
    assertThat(FloatType.F16.maxFinite()).isEqualTo(65504);
    assertThat(FloatType.F16.overflowThreshold()).isEqualTo(65520);
    assertThat(FloatType.F16.minSubnormal()).isEqualTo(0x1p-24);
    assertThat(FloatType.BF16.unitRoundoff()).isEqualTo(0x1p-8);
    assertThat(FloatType.F32.maxFinite()).isEqualTo(Float.MAX_VALUE);
    assertThat(FloatType.F32.minSubnormal()).isEqualTo(Float.MIN_VALUE);
  }

  @Test
  void everyNanHasOnePattern() {
    float odd = Float.intBitsToFloat(0xffffffff);
    assertThat(FloatType.F16.encode(odd)).isEqualTo(0x7e00);
    assertThat(FloatType.BF16.encode(odd)).isEqualTo(0x7fc0);
    assertThat(FloatType.F32.encode(odd)).isEqualTo(0x7fc00000);
  }
}
