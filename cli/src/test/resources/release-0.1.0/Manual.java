import assay.cuda.CudaBackend;
import assay.cuda.CudaDevice;
import assay.cuda.CudaProduct;
import assay.cuda.CudaStream;
import assay.cuda.DeviceCall;
import assay.files.CaseFile;
import assay.files.Claim;
import assay.files.Computes;
import assay.files.Entry;
import assay.files.Model;
import assay.golden.Oracle;
import assay.golden.Samples;
import assay.golden.Verification;
import assay.golden.Verifier;
import assay.golden.fuzz.Failure;
import assay.golden.fuzz.FuzzOptions;
import assay.golden.fuzz.FuzzReport;
import assay.golden.fuzz.Fuzzer;
import assay.golden.junit.BackendConformance;
import assay.golden.junit.MatmulArbitraries;
import assay.golden.junit.MatmulAssertions;
import assay.golden.junit.MatmulProblem;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.Contract;
import assay.reference.CpuBackend;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import assay.reference.format.Format;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.MlxWeights;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsFormat.ZeroPoints;
import assay.reference.format.Quantizers;
import assay.reference.format.SpecialCodes;
import assay.simulator.Simulator;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The Java of the manual of release 0.1.0, which compiles against that release. Never edit it. */
public class Manual {
  public static void main(String[] args) {
    Path folder = Path.of(args[0]);
    multiply(folder.resolve("golden.safetensors"));
    simulate();
    fuzz(folder, Path.of(args[1]));
    formats(Path.of(args[1]));
  }

  static void multiply(Path file) {
    try (Model model = Model.open(file);
        Backend backend = new CpuBackend()) {
      for (Entry entry : model.entries()) {
        if (entry instanceof Entry.Matmul matmul) {
          System.out.println(matmul.name() + " K " + matmul.product().signature().k());
        }
      }
      Product product = ((Entry.Matmul) model.entries().getFirst()).product();
      Tensor x = new Samples(1).gaussian(product.type(), Shape.of(1, product.k()), 1);
      Input input = Input.of(product.weights(), x);

      try (PreparedProduct prepared = backend.prepare(product)) {
        Tensor y = prepared.multiply(input);
        Contract contract = prepared.plan(input.workload()).contract();
        System.out.println(Oracle.of(product, contract).expect(input).judge(y).summary());
      }
      for (Verification each : new Verifier(backend, 0, 1).verify(product, List.of(), List.of(2))) {
        System.out.println("verified M " + each.rows() + ": " + each.verdict());
      }
    }
  }

  static void simulate() {
    String ptx =
        """
        .version 8.0 .target sm_80 .address_size 64
        .visible .entry scale(.param .u64 y) {
          .reg .b64 %a; ld.param.u64 %a, [y]; st.global.u32 [%a + 4096], 1; ret;
        }""";
    try (var device = new Simulator()) {
      Kernel kernel = device.load("scale.ptx", ptx).kernel("scale");
      DeviceBuffer y = device.allocate("y", 4096);
      var launch = new Launch(Dim3.of(4), Dim3.of(256), 0, List.of(Argument.pointer(y)));
      RunReport report = device.run(kernel, launch, RunOptions.DEFAULT);
      report.findings().forEach(finding -> System.out.println(finding.kind().label()));
      System.out.println(report.counters().size() == device.describe(kernel).instructions().size());
    }
  }

  static void fuzz(Path folder, Path out) {
    try (Fuzzer fuzzer = Fuzzer.ofKernel(folder.resolve("kernel.json"), Simulator::new)) {
      FuzzReport report = fuzzer.run(FuzzOptions.ofCases(100).withSeed(1));
      for (Failure failure : report.failures()) {
        failure.save(out.resolve("failure.safetensors"));
      }
      System.out.println(report.verdict() + ", reached " + (report.coverage().reached() > 0));
      System.out.println(
          fuzzer.replay(fuzzer.claim(), out.resolve("failure.safetensors")).verdict());
    }
    var q4 = Computes.of(new NBitsFormat(4, 32, ZeroPoints.PACKED), FloatType.F16);
    MatmulProblem problem =
        MatmulArbitraries.problems(Claim.of(List.of(q4)).requiring("K % 32 == 0"), 1 << 12)
            .sample();
    try (Backend backend = new CpuBackend();
        PreparedProduct prepared = backend.prepare(problem.product())) {
      MatmulAssertions.assertRight(problem, prepared.multiply(problem.input()));
    }
  }

  static void formats(Path out) {
    Tensor w = new Samples(2).gaussian(FloatType.F16, Shape.of(4, 64), 1);
    MlxWeights weights =
        Quantizers.mlx(w, new MlxFormat(MlxFormat.Mode.MXFP8, 8, 32, Layout.NK))
            .withSpecialCodes(SpecialCodes.OCP);
    Input input = Input.of(weights, weights.dequantize(FloatType.F16));
    Path file = out.resolve("case.safetensors");
    CaseFile.write(file, Product.of(weights, FloatType.F16), input, Map.of(), Map.of());
    System.out.println(Format.all().contains(weights.format()));
  }

  /** Needs a GPU, so it is only compiled. */
  static void onGpu(Product product, Tensor activations, Tensor result) {
    CudaDevice device = CudaDevice.open();
    try (var backend = new CudaBackend("cuda", device, BackendOptions.defaults());
        CudaProduct layer = backend.prepare(product);
        CudaStream stream = device.newStream()) {
      DeviceBuffer x = device.allocate("x", 2L * product.k());
      DeviceBuffer y = device.allocate("y", 2L * product.n());
      DeviceCall call = DeviceCall.of(x.address(), y.address(), 1);
      CudaStream.Graph step = stream.capture(() -> layer.enqueue(call, stream.handle()));
      x.write(0, activations.data());
      step.launch();
      stream.synchronize();
      y.read(0, result.data());
    }
  }

  static class MyBackendTest extends BackendConformance {
    @Override
    protected Backend open(BackendOptions options) {
      return new CpuBackend(options.with("key", "value"));
    }
  }
}
