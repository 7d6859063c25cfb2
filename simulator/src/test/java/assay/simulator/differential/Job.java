package assay.simulator.differential;

import assay.reference.device.Dim3;
import assay.reference.device.TensorMap;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/**
 * One launch, which runs alike on a GPU and on the simulator.
 *
 * @param name unique, and fit for a file name
 */
record Job(
    String name,
    String ptx,
    String entry,
    Dim3 grid,
    Dim3 block,
    int sharedBytes,
    List<Parameter> parameters,
    List<Answer> answers) {

  /** A kernel's argument. */
  sealed interface Parameter {}

  /** A pointer to a buffer of {@code size} bytes: {@code content}, then zeros. */
  @SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
  record Buffer(int size, byte[] content) implements Parameter {
    static Buffer of(byte[] content) {
      return new Buffer(content.length, content);
    }

    static Buffer zeros(int size) {
      return new Buffer(size, new byte[0]);
    }
  }

  /** A tensor map that the host makes, whose address counts from a parameter's buffer. */
  record Tensor(int parameter, TensorMap map) implements Parameter {}

  /** The low {@code size} bytes of {@code bits}. */
  record Scalar(long bits, int size) implements Parameter {}

  /**
   * A part of a buffer whose digest after the launch is recorded.
   *
   * @param name unique in the suite; for an instruction, the opcode comes first
   * @param width the bytes of one value, for reports
   * @param operands describes what the value at an index was computed from
   */
  record Answer(
      String name, int parameter, int offset, int size, int width, IntFunction<String> operands) {
    Answer(String name, int parameter, int offset, int size, int width) {
      this(name, parameter, offset, size, width, _ -> "");
    }
  }

  /** A generated kernel that takes the pointers {@code %in} and {@code %out}. */
  static Job generated(
      String name, String body, int blocks, int threads, byte[] in, List<Answer> answers) {
    String ptx =
        """
        .version 8.7
        .target sm_90
        .address_size 64
        .visible .entry test(.param .u64 in, .param .u64 out)
        {
        .reg .b64 %%in, %%out;
        .reg .b32 %%thread, %%block, %%index;
        ld.param.u64 %%in, [in];
        ld.param.u64 %%out, [out];
        cvta.to.global.u64 %%in, %%in;
        cvta.to.global.u64 %%out, %%out;
        mov.u32 %%thread, %%tid.x;
        mov.u32 %%block, %%ctaid.x;
        mad.lo.u32 %%index, %%block, %d, %%thread;
        %s
        ret;
        }
        """
            .formatted(threads, body);
    int outBytes = answers.stream().mapToInt(a -> a.offset() + a.size()).max().orElseThrow();
    return new Job(
        name.replace(':', '_'),
        ptx,
        "test",
        Dim3.of(blocks),
        Dim3.of(threads),
        0,
        List.of(Buffer.of(in), Buffer.zeros(outBytes)),
        answers);
  }

  /** The same generated job for sm_90a. */
  Job specific() {
    return edited(".target sm_90", ".target sm_90a", parameters);
  }

  Job declaring(String variable) {
    return edited(".visible", variable + "\n.visible", parameters);
  }

  Job inClusters(String size) {
    return edited(")\n{", ")\n.reqnctapercluster " + size + "\n{", parameters);
  }

  /** The same with one more parameter. */
  Job taking(String declaration, Parameter more) {
    return edited(
        ")\n{",
        ", " + declaration + ")\n{",
        Stream.concat(parameters.stream(), Stream.of(more)).toList());
  }

  private Job edited(String text, String replacement, List<Parameter> all) {
    return new Job(
        name, ptx.replace(text, replacement), entry, grid, block, sharedBytes, all, answers);
  }

  /** The low {@code width} bytes of each value, little-endian. */
  static byte[] bytes(long[] values, int width) {
    byte[] bytes = new byte[values.length * width];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) (values[i / width] >>> (Byte.SIZE * (i % width)));
    }
    return bytes;
  }
}
