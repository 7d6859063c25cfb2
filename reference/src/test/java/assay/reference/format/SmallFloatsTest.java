package assay.reference.format;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.part.Encoding;
import org.junit.jupiter.api.Test;

class SmallFloatsTest {
  @Test
  void theCallerChoosesHowSpecialCodesRead() {
    Tensor codes = Tensor.zeros(DType.U32, Shape.of(1, 16));
    codes.setBits(0, 0xff);
    codes.setBits(8, 0x38);
    Tensor scales = Tensor.ofIntegers(DType.U8, Shape.of(1, 2), 127, 255);
    var weights = new MlxWeights(MlxFormat.of(MlxFormat.Mode.MXFP8), codes, scales, null);
    Tensor mlx = weights.dequantize(FloatType.F32);
    Tensor ocp = weights.withSpecialCodes(SpecialCodes.OCP).dequantize(FloatType.F32);
    assertThat(mlx.getFloat(0)).isEqualTo(-480);
    assertThat(mlx.getFloat(32)).isEqualTo(Float.POSITIVE_INFINITY);
    assertThat(ocp.getFloat(0)).isNaN();
    assertThat(ocp.getFloat(32)).isNaN();
  }

  @Test
  void e4m3RoundsToTheNearestAndTiesToEven() {
    for (int code = 0; code < 0x7e; code++) {
      float value = SmallFloats.e4m3(code, SpecialCodes.OCP);
      float middle = (value + SmallFloats.e4m3(code + 1, SpecialCodes.OCP)) / 2;
      assertThat(Encoding.E4m3.nearest(-value)).isEqualTo(code | 0x80);
      assertThat(Encoding.E4m3.nearest(middle)).isEqualTo(code + code % 2);
      assertThat(Encoding.E4m3.nearest(Math.nextUp(middle))).isEqualTo(code + 1);
    }
    assertThat(Encoding.E4m3.nearest(1e9f)).isEqualTo(0x7e);
    assertThat(SmallFloats.e4m3(1, SpecialCodes.OCP)).isEqualTo(0x1p-9f);
  }

  @Test
  void e2m1TiesGoTowardZero() {
    assertThat(SmallFloats.toE2m1(0.75f)).isEqualTo(1);
    assertThat(SmallFloats.toE2m1(-5)).isEqualTo(14);
    assertThat(SmallFloats.toE2m1(-0.25f)).isZero();
    assertThat(SmallFloats.toE2m1(100)).isEqualTo(7);
    assertThat(SmallFloats.toE2m1(-1e9f)).isZero();
  }
}
