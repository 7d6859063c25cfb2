package assay.reference.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.DType;
import assay.reference.QuantizedX;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ActivationCodesTest {
  private static double valueOf(QuantizedX.Codes kind, long code) {
    return kind == QuantizedX.Codes.INT8
        ? (byte) code
        : SmallFloats.e4m3((int) code & 0xff, SpecialCodes.OCP);
  }

  /** Any of a group's terms may be taken out, as shrinking does. */
  @ParameterizedTest
  @EnumSource
  void codesTimesScalesGiveXExactly(QuantizedX.Codes kind) {
    var random = new SplittableRandom(1);
    Tensor x = Tensor.zeros(DType.F32, Shape.of(400, 11));
    double scale = 0;
    for (int i = 0; i < x.count(); i++) {
      scale =
          i % 11 % 4 == 0
              ? Math.scalb((double) random.nextInt(1, 1 << 16), random.nextInt(-80, 60))
              : scale;
      x.setDouble(i, random.nextInt(3) == 0 ? 0 : valueOf(kind, random.nextInt(256)) * scale);
    }
    ActivationCodes.Encoded encoded = new ActivationCodes(new QuantizedX(kind, 4)).encode(x);
    assertThat(encoded.scales().shape()).isEqualTo(Shape.of(400, 3));
    for (int i = 0; i < x.count(); i++) {
      double product =
          valueOf(kind, encoded.codes().getBits(i))
              * encoded.scales().getDouble(i / 11 * 3 + i % 11 / 4);
      assertThat(Double.valueOf(product + 0))
          .as("term %s", i)
          .isEqualTo(Double.valueOf(x.getDouble(i) + 0));
    }
  }

  @Test
  void anIntegersNanTravelsInItsScale() {
    var codes = new ActivationCodes(new QuantizedX(QuantizedX.Codes.INT8, 2));
    Tensor scales = codes.encode(floats(Float.NaN, 3, 127, 1)).scales();
    assertThat(scales.toFloats()).containsExactly(Float.NaN, 1);
  }

  @Test
  void valuesThatNoScaleGivesAreRefused() {
    var codes = new ActivationCodes(new QuantizedX(QuantizedX.Codes.FP8, 2));
    assertThatThrownBy(() -> codes.encode(floats(17, 1)))
        .hasMessageContaining("not made of fp8 codes");
  }

  private static Tensor floats(float... values) {
    return new Tensor(DType.F32, Shape.of(1, values.length), MemorySegment.ofArray(values));
  }
}
