package assay.simulator;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import assay.files.Safetensors;
import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Launch;
import assay.simulator.internal.alu.FloatFormat;
import assay.simulator.internal.alu.Rounding;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each GPU's tensor cores give the sums that Khattak and Mikaitis measured on it. */
class PublishedProductsTest {
  private static final int CASES = 1000;
  private static final int ROW_BYTES = 32;

  /** A block has one case, in every row of A and every column of B. */
  private static final String KERNEL =
      """
      .version 8.7
      .target TARGET
      .address_size 64
      .entry k(.param .u64 a, .param .u64 b, .param .u64 c) {
      .reg .b32 %t, %n, %a<2>, %b<2>, %d<4>; .reg .b64 %w<4>; .reg .pred %p;
      .shared .align 128 .b8 tile[256];
      ld.param.u64 %w0, [a]; ld.param.u64 %w1, [b]; ld.param.u64 %w2, [c];
      mov.u32 %n, %ctaid.x; mov.u32 %t, %tid.x;
      mad.wide.u32 %w2, %n, 4, %w2;
      and.b32 %a0, %t, 3; mad.lo.u32 %n, %n, 8, %a0;
      mad.wide.u32 %w0, %n, 4, %w0; mad.wide.u32 %w1, %n, 4, %w1;
      ld.global.b32 %a0, [%w0]; ld.global.b32 %a1, [%w0+16];
      ld.global.b32 %b0, [%w1]; ld.global.b32 %b1, [%w1+16];
      ld.global.b32 %d0, [%w2]; mov.b32 %d1, 0; mov.b32 %d2, 0; mov.b32 %d3, 0;
      PRODUCT
      bar.sync 0;
      setp.eq.u32 %p, %t, 0;
      @%p st.global.b32 [%w2], %d0;
      }
      """;

  private static final String MMA =
      "mma.sync.aligned.m16n8kDEPTH.row.col.f32.TYPE.TYPE.f32 {%d0, %d1, %d2, %d3}, {%a0, %a0, %a1, %a1}, {%b0, %b1}, {%d0, %d1, %d2, %d3};";

  private static final String WGMMA =
      """
      mov.u64 %w3, tile; mad.wide.u32 %w0, %t, 4, %w3; setp.lt.u32 %p, %t, 32;
      @%p st.shared.b32 [%w0], %b0; @%p st.shared.b32 [%w0+128], %b1;
      fence.proxy.async; bar.sync 0;
      bfe.u64 %w3, %w3, 4, 14; or.b64 %w3, %w3, 0x80000;
      wgmma.fence.sync.aligned;
      wgmma.mma_async.sync.aligned.m64n8k32.f32.TYPE.TYPE {%d0, %d1, %d2, %d3}, {%a0, %a0, %a1, %a1}, %w3, 0, 1, 1;
      wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
      """;

  @ParameterizedTest
  @CsvSource({
    "a100, sm_80, fp16",
    "a100, sm_80, bf16",
    "a100, sm_80, tf32",
    "ada, sm_89, fp16",
    "ada, sm_89, bf16",
    "ada, sm_89, tf32",
    "ada, sm_89, e4m3",
    "ada, sm_89, e5m2",
    "h100, sm_90a, fp16",
    "h100, sm_90a, bf16",
    "h100, sm_90a, tf32",
    "h100, sm_90a, e4m3",
    "h100, sm_90a, e5m2"
  })
  void everyResultIsReproduced(String gpu, String target, String name) {
    String root = System.getProperty("assay.conformance", "");
    assumeTrue(!root.isEmpty(), "skipped: set -Dassay.conformance to the conformance data");
    String type = name.replace("fp", "f");
    int size = type.equals("tf32") ? 4 : type.startsWith("e") ? 1 : 2;
    boolean warpgroup = gpu.equals("h100") && size == 1;
    String ptx =
        KERNEL
            .replace("TARGET", target)
            .replace("PRODUCT", warpgroup ? WGMMA : MMA)
            .replace("TYPE", type)
            .replace("DEPTH", Integer.toString(ROW_BYTES / size));
    try (var device = new Simulator(1, gpu).withPtxas(null);
        var file =
            Safetensors.open(
                Path.of(root, "public/tensor-cores", gpu + "-" + name + ".safetensors"))) {
      Function<String, float[]> column =
          key -> file.tensors().get(key).data().toArray(JAVA_FLOAT_UNALIGNED);
      DeviceBuffer sums = upload(device, MemorySegment.ofArray(column.apply("c")));
      List<Argument> arguments =
          Stream.of(
                  upload(device, rows(column.apply("a"), type, size)),
                  upload(device, rows(column.apply("b"), type, size)),
                  sums)
              .map(Argument::pointer)
              .toList();
      device.launch(
          device.load("k.ptx", ptx).kernel("k"),
          new Launch(Dim3.of(CASES), Dim3.of(warpgroup ? 128 : 32), 0, arguments));
      assertThat(Rig.ints(sums, CASES))
          .isEqualTo(MemorySegment.ofArray(column.apply("d")).toArray(ValueLayout.JAVA_INT));
    }
  }

  /** Each case's factors, and then zeros. */
  private static MemorySegment rows(float[] values, String type, int size) {
    FloatFormat format =
        type.equals("tf32") ? FloatFormat.F32 : FloatFormat.valueOf(type.toUpperCase(Locale.ROOT));
    int depth = values.length / CASES;
    byte[] bytes = new byte[CASES * ROW_BYTES];
    for (int i = 0; i < values.length * size; i++) {
      long bits = format.encode(values[i / size], Rounding.NEAREST_EVEN);
      bytes[i / (depth * size) * ROW_BYTES + i % (depth * size)] =
          (byte) (bits >>> (i % size * Byte.SIZE));
    }
    return MemorySegment.ofArray(bytes);
  }

  private static DeviceBuffer upload(Simulator device, MemorySegment content) {
    DeviceBuffer buffer = device.allocate("operand", content.byteSize());
    buffer.write(0, content);
    return buffer;
  }
}
