package assay.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.device.TensorMap;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TensorMapsTest {
  @TempDir static Path folder;
  static String maps;

  @BeforeAll
  static void build() throws Exception {
    maps = Programs.build(folder, "maps", 13, "kernels.fatbin");
  }

  @Test
  void kernelCopiesTheBoxAndZerosWhatIsOutside() throws Exception {
    Programs.Heard heard = Programs.run(maps, "copy");
    assertThat(heard.stops).isEmpty();
    assertThat(heard.findings).isEmpty();
    assertThat(heard.out.lines())
        .containsExactly(
            "108 109 110 111 116 117 118 119",
            "120 121 0 0 0 0 0 0",
            "132 133 134 135 140 141 142 143");
  }

  @Test
  void everyArgumentReachesItsField() throws Exception {
    TensorMap map = TensorMap.of(HexFormat.of().parseHex(Programs.run(maps, "fields").out));
    assertThat(map.element()).isEqualTo(TensorMap.Element.F16);
    assertThat(map.address()).isEqualTo(4096);
    assertThat(map.swizzleBytes()).isEqualTo(64);
    assertThat(map.fillsWithNan()).isTrue();
    assertThat(map.axes().getFirst())
        .extracting(TensorMap.Axis::size, TensorMap.Axis::box)
        .containsExactly(40L, 32);
    assertThat(map.axes().subList(1, 3))
        .isEqualTo(List.of(new TensorMap.Axis(5, 96, 4, 2), new TensorMap.Axis(7, 480, 2, 1)));
  }

  @Test
  void misalignmentAndBadSizesAreInvalidValues() throws Exception {
    Programs.Heard heard = Programs.run(maps, "refusals");
    assertThat(heard.out).isEqualTo("0 1 1 1 1 1");
    assertThat(heard.remarks).singleElement().asString().contains("4 bytes past a multiple of 16");
  }

  @Test
  void interleavedMapIsNotChecked() throws Exception {
    Programs.Heard heard = Programs.run(maps, "interleaved");
    assertThat(heard.exit).isEqualTo(3);
    assertThat(heard.stops).singleElement().asString().contains("interleaved");
  }
}
