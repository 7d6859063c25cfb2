package assay.cuda;

import static assay.reference.FloatType.BF16;
import static assay.reference.FloatType.F16;
import static assay.reference.FloatType.F32;
import static assay.reference.device.Argument.int64;

import assay.cuda.SmallDevice.Fit;
import assay.golden.Samples;
import assay.reference.BackendOptions;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.device.Argument;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Launch;
import assay.reference.format.BlockScaledFormat;
import assay.reference.format.BnbFormat;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.GgufFormat;
import assay.reference.format.GptqFormat;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.MlxFormat.Mode;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsFormat.ZeroPoints;
import assay.reference.format.Weights;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Launches every entry of every module, for scripts/sanitize-gpu. It checks no results. */
final class EveryKernel {
  /** Some of 16 teams go round their rings, and the others stop a step sooner. */
  private static final int LONG_K = 35 * 128;

  private static final int CAP = 18;

  static final Format WHOLE_STEPS = new NBitsFormat(4, 128, ZeroPoints.PACKED);
  static final Format NF4 = new BnbFormat(BnbFormat.Type.NF4, 64, true);

  private final Samples samples = new Samples(1);
  private final Supplier<Device> devices;

  EveryKernel(Supplier<Device> devices) {
    this.devices = devices;
  }

  static void main() {
    new EveryKernel(CudaDevice::open).launch();
    System.out.println("launched every kernel");
  }

  /** A format for each of tiled.cu's modules. */
  static List<Format> tiledFormats() {
    var formats = new ArrayList<Format>();
    for (int bits : List.of(2, 4, 8)) {
      formats.add(new NBitsFormat(bits, 16, ZeroPoints.PACKED));
      formats.add(new NBitsFormat(bits, 32, ZeroPoints.PACKED));
    }
    formats.add(WHOLE_STEPS);
    Stream.of(2, 3, 4, 5, 6, 8).forEach(bits -> formats.add(MlxFormat.affine(bits, 64)));
    Stream.of(Mode.MXFP4, Mode.MXFP8, Mode.NVFP4).map(MlxFormat::of).forEach(formats::add);
    return formats;
  }

  /** A format for each of fma.cu's modules, if floats are f32 where it leaves that open. */
  static List<Format> fmaFormats() {
    return List.of(
        new NBitsFormat(2, 16, ZeroPoints.FLOAT),
        new GptqFormat(3, 32, GptqFormat.Version.GPTQ, false, false),
        MlxFormat.affine(4, 32),
        MlxFormat.affine(5, 32),
        MlxFormat.affine(6, 32),
        new BlockScaledFormat(BlockScaledFormat.Codes.INT8, 64, 4),
        new BlockScaledFormat(BlockScaledFormat.Codes.FP8, 128, 128),
        NF4);
  }

  /** A format for each of bytes.cu's modules, with f32 activations. */
  static List<GgufFormat> byteFormats() {
    return Stream.of(
            "Q2_0 TQ1_0 Q4_0 Q4_1 Q5_0 Q5_1 Q8_0 IQ4_NL Q2_K Q3_K Q4_K Q5_K Q6_K IQ1_M IQ2_XXS IQ3_XXS"
                .split(" "))
        .map(GgufFormat::valueOf)
        .toList();
  }

  /** The shapes of block that the format's module has. */
  static List<Fit> fits(Format format) {
    if (format.equals(WHOLE_STEPS)) {
      return SmallDevice.WHOLE_STEP_FITS;
    }
    boolean integers = !(format instanceof MlxFormat mlx) || mlx.mode() == Mode.AFFINE;
    boolean large = integers && format.bits() == 4 && format.group() > 16;
    return SmallDevice.FITS.stream().filter(fit -> large || !fit.isLarge()).toList();
  }

  /** Two matrices of x, of one row each, for a single matrix of weights. */
  static Input twoPairs(Samples samples, Product product) {
    Tensor x = samples.gaussian(product.type(), Shape.of(2, 1, product.k()), 1);
    Tensor lhs = Tensor.ofIntegers(DType.U32, Shape.of(2), 1, 0);
    return Input.gather(product.weights(), x, lhs, null);
  }

  void launch() {
    var options = BackendOptions.defaults().with("small-m-cap", Integer.toString(CAP));
    try (CudaBackend own = open(options.with("cublas", "false"));
        CudaBackend others = open(options.with("prepack", "false"));
        CudaBackend small = SmallDevice.backend("cuda", devices.get());
        CudaBackend ampere = SmallDevice.backend("cuda", devices.get(), 80)) {
      for (FloatType type : List.of(F16, BF16)) {
        for (Format format : tiledFormats()) {
          multiply(own, format, type, LONG_K, 19, 1, 3);
          multiply(own, format, type, LONG_K - 128, 19, 1);
          for (Fit fit : fits(format)) {
            multiply(
                format.equals(WHOLE_STEPS) ? ampere : small,
                format,
                type,
                9 * 128,
                fit.n(),
                fit.m());
          }
          Product product = Product.of(samples.weights(format, type, 19, 128), type);
          try (CudaProduct prepared = own.prepare(product)) {
            prepared.multiply(twoPairs(samples, product));
          }
          multiply(own, format, type, format.kStep() > 1 ? 192 : 168, 19, 1, 9, CAP + 1);
        }
        for (Fit fit : SmallDevice.PAIRS) {
          multiply(small, WHOLE_STEPS, type, 19 * 128, fit.n(), fit.m());
        }
        sweep(small, WHOLE_STEPS, type);
        multiply(own, new DenseFormat(type, Layout.KN), type, LONG_K, 5, 1, 9);
        multiply(own, new DenseFormat(F32, Layout.KN), type, 257, 33, 1);
        multiply(own, new NBitsFormat(4, 32, ZeroPoints.PACKED, true), type, 70, 9, 1, 9);
        multiply(others, new DenseFormat(type, Layout.KN), type, 257, 33, 1, 3);
        gather(own, type, 1, 256);
        gather(own, type, 3, 192);
      }

      for (FloatType type : FloatType.values()) {
        for (Format format : fmaFormats()) {
          for (int k : List.of(256, LONG_K - 96)) {
            int whole = Math.ceilDiv(k, format.kStep()) * format.kStep();
            multiply(
                own,
                Product.of(samples.weights(format, F32, Math.max(19, format.nStep()), whole), type),
                1,
                6);
          }
          Product product = Product.of(samples.weights(format, F32, format.nStep(), 256), type);
          try (CudaProduct prepared = own.prepare(product)) {
            prepared.multiply(twoPairs(samples, product));
          }
        }
        multiply(own, new DenseFormat(type, Layout.NK), type, 70, 9, 9);
        multiply(own, new MlxFormat(Mode.AFFINE, 4, 32, Layout.KN), type, 70, 32, 9);
        multiply(own, new NBitsFormat(4, 32, ZeroPoints.FLOAT, true), type, 70, 9, 9);
      }
      sweep(small, NF4, F16);
      bytes(own, small);
      for (SmallDevice.DenseFit fit : SmallDevice.DENSE_FITS) {
        multiply(
            small,
            new DenseFormat(fit.weightType(), Layout.NK),
            fit.type(),
            SmallDevice.DenseFit.K,
            fit.n(),
            fit.m());
      }
      gather(own, F32, 3, 64);
      read(own);
    }
  }

  private void bytes(CudaBackend own, CudaBackend small) {
    for (Format format : byteFormats()) {
      sweep(small, format, F32);
      multiply(small, format, F32, 2048, 61, 6);
      Product product = Product.of(samples.weights(format, F32, 19, 256), F32);
      try (CudaProduct prepared = own.prepare(product)) {
        prepared.multiply(twoPairs(samples, product));
        // Tiny values take a further pass.
        prepared.multiply(samples.gaussian(F32, Shape.of(1, 256), 1e-37));
        prepared.multiply(samples.gaussian(F32, Shape.of(6, 256), 1e-37));
      }
    }
  }

  private void sweep(CudaBackend small, Format format, FloatType type) {
    SmallDevice.SWEEPS.forEach(
        fit -> multiply(small, format, type, SmallDevice.SWEEP_K, fit.n(), 1));
  }

  private CudaBackend open(BackendOptions options) {
    return new CudaBackend("cuda", devices.get(), options);
  }

  private void multiply(
      CudaBackend backend, Format format, FloatType type, int k, int n, int... rows) {
    multiply(backend, Product.of(samples.weights(format, type, n, k), type), rows);
  }

  /** The bias also puts the kernel that finishes its sums behind cuBLAS. */
  private void multiply(CudaBackend backend, Product product, int... rows) {
    FloatType type = product.type();
    try (CudaProduct prepared =
        backend.prepare(product.withBias(samples.gaussian(type, Shape.of(1, product.n()), 1), 1))) {
      for (int m : rows) {
        prepared.multiply(samples.gaussian(type, Shape.of(m, product.k()), 1));
      }
    }
  }

  private void gather(CudaBackend backend, FloatType type, int m, int k) {
    Weights experts = samples.weights(MlxFormat.affine(6, 32), type, Shape.of(4), 20, k);
    Tensor x = samples.gaussian(type, Shape.of(2, m, k), 1);
    Tensor lhs = Tensor.ofIntegers(DType.U32, Shape.of(2, 1), 1, 0);
    Tensor rhs = Tensor.ofIntegers(DType.U32, Shape.of(3), 3, 0, 3);
    try (CudaProduct prepared = backend.prepare(Product.of(experts, type))) {
      prepared.multiply(Input.gather(experts, x, lhs, rhs));
    }
  }

  private static void read(CudaBackend backend) {
    Device device = backend.device();
    int vectors = 1001;
    try (DeviceBuffer data = device.allocate("data", 16L * vectors)) {
      data.fill((byte) 0);
      List<Argument> arguments =
          List.of(int64(data.address()), int64(vectors), int64(data.address()));
      device.launch(
          backend.modules().kernel("read", "read_only"),
          new Launch(Dim3.of(2), Dim3.of(64), 0, arguments));
      device.synchronize();
    }
  }
}
