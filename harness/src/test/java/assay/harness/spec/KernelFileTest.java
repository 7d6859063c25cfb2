package assay.harness.spec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.files.Computes;
import assay.harness.ChildProcess;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Launch;
import assay.reference.device.TensorMap;
import assay.reference.format.DenseFormat;
import assay.reference.format.Layout;
import assay.reference.format.NBitsFormat;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KernelFileTest {
  private static final String HEAD = ".version 8.0 .target sm_80 .address_size 64\n";
  private static final String PLAIN =
      "'ptx': 'k.ptx', 'entry': 'gemv', 'grid': 1, 'block': 1, 'args': []";
  private static final DeviceBuffer BUFFER =
      (DeviceBuffer)
          Proxy.newProxyInstance(
              DeviceBuffer.class.getClassLoader(),
              new Class<?>[] {DeviceBuffer.class},
              (_, _, _) -> 256L);

  @TempDir Path folder;

  @Test
  void aLaunchMayHaveClustersAndTensorMaps() throws IOException {
    String text =
        """
        {"ptx": "k.ptx", "entry": "k", "grid": 4, "block": 1, "cluster": ["M"], "args": [{"tensor_map":
         {"buffer": "x", "dtype": "bf16", "sizes": ["K", "M"], "strides": ["2 * K"], "box": [32, 8], "swizzle": 64, "fill": "nan"}}]}
        """;
    KernelFile kernel = KernelFile.read(Files.writeString(folder.resolve("kernel.json"), text));
    Launch launch = kernel.launch(2, 40, 1, Map.of("x", BUFFER));
    List<TensorMap.Axis> axes =
        List.of(new TensorMap.Axis(40, 2, 32, 1), new TensorMap.Axis(2, 80, 8, 1));
    assertThat(launch.cluster()).contains(Dim3.of(2));
    assertThat(TensorMap.of(launch.arguments().getFirst().bytes()))
        .isEqualTo(new TensorMap(TensorMap.Element.BF16, 256, axes, 64, true));
    assertThatThrownBy(() -> kernel.launch(2, 41, 1, Map.of("x", BUFFER)))
        .hasMessageContaining("args[0]: a tensor map has a stride of 82 bytes");
    Files.writeString(folder.resolve("kernel.json"), text.replace("[32, 8]", "[32]"));
    assertThatThrownBy(() -> KernelFile.read(folder)).hasMessageContaining("box: has 1 entries");
  }

  @Test
  void sampleGivesItsLaunchAndClaims() {
    KernelFile kernel = KernelFile.read(Path.of("src/test/resources/samples/kernel.json"));
    Launch launch = kernel.launch(2, 64, 9, Map.of("x", BUFFER, "weight", BUFFER, "y", BUFFER));
    assertThat(List.of(launch.grid(), launch.block()))
        .containsExactly(new Dim3(3, 2, 1), new Dim3(32, 4, 1));
    assertThat(launch.sharedBytes()).isEqualTo(128);
    assertThat(
            launch.arguments().stream().map(argument -> HexFormat.of().formatHex(argument.bytes())))
        .endsWith(
            "0001000000000000",
            "40000000",
            "4002000000000000",
            "000000bf",
            "00001041",
            "ffffffffffffffff");
    assertThat(kernel.buffers()).containsExactly("x", "weight", "y");
    assertThat(List.of(kernel.accepts(1, 64, 1), kernel.accepts(1, 65, 1)))
        .containsExactly(true, false);
    assertThat(kernel.claim().computes())
        .contains(
            new Computes(
                new NBitsFormat(4, 32, NBitsFormat.ZeroPoints.PACKED),
                FloatType.F16,
                true,
                Computes.Batch.NONE,
                Contract.strict("K / 32 + 5").withSums(FloatType.F16)));
  }

  @Test
  void peoplesSpellingsAreRead() throws IOException {
    KernelFile kernel =
        read(
            "/* c */ 'PTX': 'k.ptx',\r\n'entry': 'e', 'Grid': ['N'], 'block': ['32', 4.0,], 'args': ['INT32: K'], '_note': 1,"
                + "'computes': {'format': 'Dense_KN', 'DType': 'half', 'bias': 'TRUE', 'zeroPoints': null},");
    assertThat(kernel.launch(1, 2, 3, Map.of()))
        .isEqualTo(new Launch(Dim3.of(3), new Dim3(32, 4, 1), 0, List.of(Argument.int32(2))));
    assertThat(kernel.claim().computes())
        .contains(
            new Computes(
                new DenseFormat(FloatType.F16, Layout.KN),
                FloatType.F16,
                true,
                Computes.Batch.NONE,
                Contract.DEFAULT));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'shard': 4                                            | unknown key 'shard'; did you mean 'shared'?
          'source': 'k.cu'                                      | not both
          'shared': 'K +'                                       | shared:
          'GRID': 2                                             | GRID: disagrees with grid
          'computes': {'format': 'dense'}                       | computes: 'dtype' is missing
          'computes': {'format': 'nbit', 'dtype': 'f16'}        | did you mean 'nbits'?
          'computes': {'format': 'nbits', 'dtype': 'f16'}       | needs 'group'
          'computes': {format: 'mxfp4', dtype: 'f16', bits: 8}  | computes: bits is 8
          'computes': {format: 'dense', dtype: 'f16', sum: 1}   | did you mean 'sums'?
          """)
  void mistakesAreNamed(String member, String cause) {
    assertThatThrownBy(() -> read(PLAIN + ", " + member))
        .isInstanceOf(BadInputException.class)
        .hasMessageStartingWith(folder.toString())
        .hasMessageContaining(cause);
  }

  @Test
  void newerVersionsAreRefused() {
    assertThatThrownBy(() -> read("'version': 2, 'novelty': 1"))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageContaining("version 2");
  }

  @Test
  void argumentsMustExistAndFit() throws IOException {
    KernelFile kernel = read(PLAIN.replace("[]", "['i32:K * N', 'wieght']"));
    assertThatThrownBy(() -> kernel.launch(1, 65536, 32768, Map.of()))
        .hasMessageEndingWith("args[0]: 2147483648 does not fit i32");
    assertThatThrownBy(() -> kernel.launch(1, 1, 1, Map.of("weight", BUFFER)))
        .hasMessageEndingWith("did you mean 'weight'?");
  }

  @Test
  void entriesAreFoundThroughMangling() throws IOException {
    String ptx =
        HEAD
            + "// .entry gemv\n.entry _ZN2ns4gemvEPf() {}\n.entry _Z4tileILi1EEvPf() {}\n.entry _Z4tileILi2EEvPf() {}\n";
    Files.writeString(folder.resolve("k.ptx"), "\uFEFF" + ptx.replace("\n", "\r\n") + "\0");
    assertThat(read(PLAIN).ptx()).isEqualTo(ptx);
    Files.writeString(folder.resolve("k.ptx"), ptx, StandardCharsets.UTF_16);
    assertThat(read(PLAIN).ptx()).isEqualTo(ptx);
    Files.writeString(folder.resolve("k.ptx"), "\uFEFF" + ptx, StandardCharsets.UTF_16LE);
    assertThat(read(PLAIN).ptx()).isEqualTo(ptx);
    assertThat(read(PLAIN).entry()).isEqualTo("_ZN2ns4gemvEPf");
    assertThat(read(PLAIN.replace("gemv", "ns::gemv")).entry()).isEqualTo("_ZN2ns4gemvEPf");
    assertThatThrownBy(read(PLAIN.replace("gemv", "tile"))::entry)
        .hasMessageContaining("fits several entries");
    assertThatThrownBy(read(PLAIN.replace("gemv", "tiles"))::entry)
        .hasMessageEndingWith("did you mean 'tile'?");
  }

  @Test
  void templateArgumentsChooseTheInstance() throws IOException {
    Files.writeString(
        folder.resolve("k.ptx"),
        HEAD
            + """
        .entry _Z4tileIfLi4ELb0EEvPT_() {}
        .entry _Z4tileIfLi4ELb1EEvPT_() {}
        .entry _Z4onlyILin8EEvPf() {}
        """);
    assertThat(read(PLAIN.replace("gemv", "tile<float, 4, true>")).entry())
        .isEqualTo("_Z4tileIfLi4ELb1EEvPT_");
    assertThat(read(PLAIN.replace("gemv", "only<-8>(float*)")).entry())
        .isEqualTo("_Z4onlyILin8EEvPf");
    assertThatThrownBy(read(PLAIN.replace("gemv", "tile<float, 4>"))::entry)
        .hasMessageContaining("fits several entries");
    assertThatThrownBy(read(PLAIN.replace("gemv", "only<8>"))::entry)
        .hasMessageEndingWith("no instance 'only<8>'; name one of 'only<-8>'");
  }

  @Test
  void codeInTheWrongPlaceIsNamed() {
    assertThatThrownBy(() -> read(PLAIN.replace("k.ptx", "k.cu")))
        .hasMessageEndingWith("a .cu file goes under 'source'");
    assertThatThrownBy(() -> read(PLAIN.replace("'ptx'", "'source'")))
        .hasMessageEndingWith("a .ptx file goes under 'ptx'");
    assertThatThrownBy(() -> KernelFile.read(folder.resolve("k.ptx")))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("give a kernel.json");
  }

  @Test
  void sourceIsCompiledIfThereIsAnNvcc() throws IOException {
    Files.writeString(folder.resolve("a b;.cu"), "__global__ void gemv(float* y) { *y = 1; }");
    KernelFile kernel = read(PLAIN.replace("'ptx': 'k.ptx'", "'source': 'a b;.cu'"));
    if (ChildProcess.isOnPath("nvcc")) {
      assertThat(kernel.entry()).isEqualTo("_Z4gemvPf");
    } else {
      assertThatThrownBy(kernel::ptx)
          .isInstanceOf(CannotCheckException.class)
          .hasMessageContaining("PATH");
    }
  }

  private KernelFile read(String members) throws IOException {
    return KernelFile.read(
        Files.writeString(
            folder.resolve("kernel.json"), "\uFEFF{" + members.replace('\'', '"') + "}"));
  }
}
