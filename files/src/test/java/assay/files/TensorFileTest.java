package assay.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.files.search.TensorFile;
import assay.reference.BadInputException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class TensorFileTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.MATCH_NONE, names = ".[24]")
  void tensorsComeBackWhole(DType dtype) {
    for (Shape shape : List.of(Shape.SCALAR, Shape.of(3), Shape.of(2, 0), Shape.of(2, 1, 3))) {
      Tensor tensor = Fixtures.bits(dtype, shape);
      for (String name : List.of("y.safetensors", "y.npy")) {
        TensorFile.write(folder.resolve(name), "y", tensor);
        Tensor expected =
            dtype == DType.BF16 && name.endsWith("npy") ? tensor.convert(FloatType.F32) : tensor;
        Fixtures.assertSame(name, TensorFile.read(folder.resolve(name), "y"), expected);
      }
    }
  }

  @Test
  void numpysFortranOrderAndBigEndianAreRead() {
    Tensor tensor = TensorFile.read(Fixtures.resource("samples/fortran-big-endian.npy"), "y");
    assertThat(tensor).hasToString("f16 [2, 3, 2]");
    assertThat(tensor.toFloats()).containsExactly(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11);
  }

  @Test
  void contentDecidesTheKind() throws IOException {
    Path file =
        Files.write(
            folder.resolve("y.npy.txt"),
            Proto.tensor("", Proto.HALF, 2).add(5, 0x3c00, 0xc000).bytes());
    assertThat(TensorFile.read(file, "y").toFloats()).containsExactly(1, -2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'y': {'dtype': 'F17', 'shape': [], 'data_offsets': [0, 2]}}   | tensor 'y': unknown type 'F17'
          {'y': {'dtype': 'U8', 'shape': [3], 'data_offsets': [0, 2]}}   | takes 3 bytes
          {'y': {'dtype': 'U8', 'shape': [9], 'data_offsets': [0, 9]}}   | tensor 'y': truncated
          {'y': {'dtype': 'U8', 'shape': [-1], 'data_offsets': [0, 1]}}  | negative
          {'y': {'dtype': 'U8', 'shape': [1e99], 'data_offsets': []}}    | y.shape[0]: must be a whole
          {'y': {'dtype': 'U8', 'shape': [1]}}                           | y: 'data_offsets' is missing
          {'y': 1, 'y': 2}                                               | 'y' is given twice
          {'y': {'dtype'                                                 | header: line 1
          {'__metadata__': null}                                         | has no tensor 'y'
          {'a':{dtype:'U8',shape:[2],data_offsets:[0,2]},'b':{dtype:'U8',shape:[],data_offsets:[1,2]}} | overlap
          """)
  void brokenSafetensorsAreRefused(String header, String cause) throws IOException {
    Path file = Fixtures.safetensors(folder.resolve("y.safetensors"), header, 8);
    assertThatThrownBy(() -> TensorFile.read(file, "y"))
        .isInstanceOf(BadInputException.class)
        .hasMessageStartingWith(file.toString())
        .hasMessageContaining(cause);
  }

  @Test
  void deepAndLongHeadersAreRefused() throws IOException {
    for (String header : List.of("[".repeat(100_000), "[" + "0,".repeat(2_100_000) + "]")) {
      Fixtures.assertRefused(
          Fixtures.safetensors(folder.resolve("y.safetensors"), header, 0), "limit");
    }
  }
}
