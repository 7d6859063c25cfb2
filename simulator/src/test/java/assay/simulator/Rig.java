package assay.simulator;

import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;

/** Runs small kernels whose parameters are {@code (out, in, work, int n)}. */
final class Rig {
  static final int INTS = 1024;

  private static final String HEAD =
      """
      .version 8.0
      .target sm_90
      .address_size 64
      """;

  final Simulator device;
  final DeviceBuffer out;
  final DeviceBuffer in;
  final DeviceBuffer work;

  Rig() {
    this(1);
  }

  /** {@code out} starts unwritten, {@code in} counts from 1, and {@code work} holds zeros. */
  Rig(int threads) {
    this(new Simulator(threads));
  }

  Rig(Simulator simulator) {
    device = simulator.withPtxas(null);
    out = device.allocate("out", INTS * Integer.BYTES);
    in = device.allocate("in", INTS * Integer.BYTES);
    work = device.allocate("work", INTS * Integer.BYTES);
    in.write(0, MemorySegment.ofArray(IntStream.rangeClosed(1, INTS).toArray()));
    work.fill((byte) 0);
  }

  static String resource(String name) {
    try (var stream = new GZIPInputStream(Rig.class.getResourceAsStream(name + ".ptx.gz"))) {
      return new String(stream.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * A module with one entry. Its body starts on line 10 plus the lines of {@code before}, and finds
   * the parameters, %t and %b in registers; %mine points at {@code out[%t]}.
   */
  static String module(String before, String body) {
    return HEAD
        + before
        + """
        .entry k(.param .u64 p0, .param .u64 p1, .param .u64 p2, .param .u32 p3) {
        .reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<16>, %t, %b, %n; .reg .b64 %d<8>;
        .reg .b64 %out, %in, %work, %mine; .shared .align 16 .b8 s[8192];
        ld.param.u64 %out, [p0]; ld.param.u64 %in, [p1]; ld.param.u64 %work, [p2];
        ld.param.u32 %n, [p3]; mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x;
        mad.wide.u32 %mine, %t, 4, %out;
        """
        + body
        + "\n}\n";
  }

  static int[] ints(DeviceBuffer buffer, int count) {
    int[] values = new int[count];
    buffer.read(0, MemorySegment.ofArray(values));
    return values;
  }

  Kernel kernel(String body) {
    return kernel("", body);
  }

  Kernel kernel(String before, String body) {
    return device.load("test.ptx", module(before, body)).kernel("k");
  }

  /** The same for another {@code .target}. */
  Kernel kernelFor(String target, String before, String body) {
    String ptx = module(before, body).replace("8.0\n.target sm_90", "8.7\n.target " + target);
    return device.load("test.ptx", ptx).kernel("k");
  }

  Launch launch(long blocks, int threads, int n) {
    return new Launch(Dim3.of(blocks), Dim3.of(threads), 128, arguments(n));
  }

  List<Argument> arguments(int n) {
    return List.of(
        Argument.pointer(out), Argument.pointer(in), Argument.pointer(work), Argument.int32(n));
  }

  RunReport run(String body, int blocks, int threads) {
    return device.run(kernel(body), launch(blocks, threads, 0), RunOptions.DEFAULT);
  }

  /** Runs one block of a sound kernel, and returns each thread's output. */
  int[] outputs(String before, String body, int threads) {
    device.launch(kernel(before, body), launch(1, threads, 0));
    return ints(out, threads);
  }
}
