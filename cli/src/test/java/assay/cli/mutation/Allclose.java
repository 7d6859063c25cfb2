package assay.cli.mutation;

import assay.files.CaseFile;
import assay.files.Computes;
import assay.files.formula.Variables;
import assay.golden.Expected;
import assay.golden.Oracle;
import assay.golden.Samples;
import assay.harness.spec.BufferRule;
import assay.harness.spec.Description;
import assay.harness.spec.Step;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Finding;
import assay.reference.device.RunOptions;
import assay.reference.format.MlxFormat;
import assay.reference.format.MlxWeights;
import assay.simulator.Simulator;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The ordinary test: Gaussian data of a decoder's size, and rtol = atol = 0.01. */
final class Allclose {
  private static final int K = 2048;
  private static final int N = 256;
  private static final double TOLERANCE = 1e-2;
  private static final RunOptions RUN_ON =
      RunOptions.DEFAULT.withMaxFindings(1000).withStepBudget(1 << 23);

  /** A GPU runs on past these. It gets credit for all others, even a read one byte too far. */
  private static final Set<Finding.Kind> SILENT =
      EnumSet.of(
          Finding.Kind.UNDEFINED_VALUE,
          Finding.Kind.ABSENT_LANE,
          Finding.Kind.SHARED_RACE,
          Finding.Kind.GLOBAL_RACE,
          Finding.Kind.ASYNC_COPY,
          Finding.Kind.ASYNC_MATRIX);

  private record Case(int m, Map<String, Tensor> inputs, Expected expected) {}

  private final Computes computes;
  private final List<Case> cases;

  /** Draws the data for a kernel and its mutants. */
  Allclose(Path kernel) {
    computes = Description.read(kernel).claim().computes().getFirst();
    var samples = new Samples(1);
    Product plain =
        Product.of(samples.weights(computes.format(), computes.type(), N, K), computes.type());
    if (plain.weights() instanceof MlxWeights mlx && mlx.format().mode() == MlxFormat.Mode.MXFP8) {
      avoidDisputedCodes(mlx.codes().data());
    }
    Product product =
        computes.bias() ? plain.withBias(samples.gaussian(computes.type(), Shape.of(N), 1)) : plain;
    cases = Stream.of(1, 4).map(m -> draw(samples, product, m)).toList();
  }

  /** No quantizer writes E4M3's 0x7F, which is NaN to some kernels and 480 to others. */
  private static void avoidDisputedCodes(MemorySegment codes) {
    for (long i = 0; i < codes.byteSize(); i++) {
      if ((codes.get(ValueLayout.JAVA_BYTE, i) & 0x7f) == 0x7f) {
        codes.set(ValueLayout.JAVA_BYTE, i, (byte) 0);
      }
    }
  }

  private Case draw(Samples samples, Product product, int m) {
    Tensor x = samples.gaussian(computes.type(), Shape.of(m, K), 1);
    var inputs = new HashMap<>(CaseFile.buffers(product));
    inputs.put("x", x);
    Input input = Input.of(product.weights(), x);
    return new Case(m, inputs, Oracle.of(product, computes.contract()).expect(input));
  }

  boolean passes(Path kernel) {
    Description description = Description.read(kernel);
    return cases.stream().allMatch(each -> passes(description, each));
  }

  private boolean passes(Description description, Case call) {
    try (var device = new Simulator(1)) {
      var at = new Variables(call.m, K, N, Map.of());
      var pointers = new HashMap<String, Argument>();
      call.inputs.forEach(
          (name, tensor) -> {
            DeviceBuffer buffer = device.allocate(name, tensor.data().byteSize());
            buffer.write(0, tensor.data());
            pointers.put(name, Argument.pointer(buffer));
          });
      Tensor y = Tensor.zeros(computes.type().dtype(), Shape.of(call.m, N));
      DeviceBuffer output = device.allocate("y", y.data().byteSize());
      pointers.put("y", cleared(output, description.rule("y")));
      description
          .rules()
          .forEach(
              (name, rule) -> {
                if (rule.bytes() != null) {
                  pointers.put(
                      name, cleared(device.allocate(name, rule.bytes().evaluate(at)), rule));
                }
              });
      for (Step step : description.steps().stream().filter(step -> step.applies(at)).toList()) {
        var kernel = device.load("kernel.ptx", step.code().ptx()).kernel(step.entry());
        List<Finding> findings = device.run(kernel, step.launch(at, pointers), RUN_ON).findings();
        if (!findings.stream().allMatch(finding -> SILENT.contains(finding.kind()))) {
          return false;
        }
      }
      output.read(0, y.data());
      return IntStream.range(0, call.m * N)
          .allMatch(i -> isClose(y.getDouble(i), call.expected.value(i)));
    }
  }

  /** What is promised no contents starts as NaN. */
  private static Argument cleared(DeviceBuffer buffer, BufferRule rule) {
    buffer.fill((byte) (rule.init() == BufferRule.Init.UNWRITTEN ? -1 : 0));
    return Argument.pointer(buffer);
  }

  private static boolean isClose(double actual, double expected) {
    return Math.abs(actual - expected) <= TOLERANCE * (1 + Math.abs(expected));
  }
}
