package assay.cuda;

import static assay.cuda.CudaBackendTest.download;
import static assay.cuda.CudaBackendTest.upload;
import static assay.reference.FloatType.F16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import assay.cuda.internal.tune.CapCache;
import assay.golden.Samples;
import assay.reference.BackendOptions;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.KernelFaultException;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.PtxModule;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.GgufFormat;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.MlxWeights;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsFormat.ZeroPoints;
import assay.reference.format.Weights;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.JCudaDriver;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What only a real GPU can show. */
class GpuTest {
  private static final Format FOUR_BITS = new NBitsFormat(4, 32, ZeroPoints.PACKED);
  private static final String TRIVIAL =
      ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k(.param .u32 a) { %s; }";

  private final Samples samples = new Samples(3);
  private CudaDevice device;
  private CudaBackend backend;

  @BeforeEach
  void open() {
    assumeTrue(Parity.hasGpu(), "this machine has no GPU");
    device = CudaDevice.open();
    backend = new CudaBackend("cuda", device, BackendOptions.defaults());
  }

  @AfterEach
  void close() {
    if (backend != null) {
      backend.close();
    }
  }

  static Stream<Arguments> chains() {
    Stream<Arguments> small =
        Stream.of(
                new DenseFormat(F16, Layout.KN),
                FOUR_BITS,
                new NBitsFormat(4, 32, ZeroPoints.FLOAT),
                new NBitsFormat(4, 32, ZeroPoints.PACKED, true))
            .flatMap(format -> Stream.of(1, 16, 200).map(m -> Arguments.of(format, m, 1024)));
    Stream<Arguments> inLargeBlocks =
        Stream.of(EveryKernel.WHOLE_STEPS, EveryKernel.NF4, GgufFormat.Q4_K)
            .flatMap(format -> Stream.of(1, 64).map(m -> Arguments.of(format, m, 4096)));
    return Stream.concat(small, inLargeBlocks);
  }

  /** Each call feeds the next, so a kernel that starts early and reads too soon shows. */
  @ParameterizedTest
  @MethodSource("chains")
  void aCapturedChainOfCallsMatchesSeparateOnes(Format format, int rows, int size) {
    Tensor x = samples.gaussian(F16, Shape.of(rows, size), 0.01);
    Product product = keepingSizes(Product.of(samples.weights(format, F16, size, size), F16), x);
    int links = 6;
    try (CudaProduct prepared = backend.prepare(product);
        CudaStream stream = device.newStream()) {
      DeviceBuffer even = upload(device, x);
      DeviceBuffer odd = upload(device, x);
      Runnable chain =
          () -> {
            for (int i = 0; i < links / 2; i++) {
              prepared.enqueue(DeviceCall.of(even.address(), odd.address(), rows), stream.handle());
              prepared.enqueue(DeviceCall.of(odd.address(), even.address(), rows), stream.handle());
            }
          };
      float[] expected =
          Stream.iterate(x, prepared::multiply).skip(links).findFirst().orElseThrow().toFloats();
      assertThat(largest(expected)).isBetween(1e-6, 65_504.0);
      try (CudaStream.Graph graph = stream.capture(chain)) {
        for (int replay = 0; replay < 20; replay++) {
          even.write(0, x.data());
          (replay % 2 == 0 ? (Runnable) graph::launch : chain).run();
          stream.synchronize();
          assertThat(Arrays.mismatch(download(even, rows * size), expected)).isEqualTo(-1);
        }
      }
    }
  }

  /** A chain that overflowed would give the same NaNs however it ran. */
  private Product keepingSizes(Product product, Tensor x) {
    try (CudaProduct prepared = backend.prepare(product)) {
      Tensor y = prepared.multiply(x);
      double gain = largest(prepared.multiply(y).toFloats()) / largest(x.toFloats());
      return product.withAlpha((float) (1 / Math.sqrt(gain)));
    }
  }

  private static double largest(float[] values) {
    return IntStream.range(0, values.length).mapToDouble(i -> Math.abs(values[i])).max().orElse(0);
  }

  @Test
  void aCallUnderCaptureDoesNotTune() {
    Product product = Product.of(samples.weights(FOUR_BITS, F16, 48, 128), F16);
    CudaDevice own = CudaDevice.open();
    var options = BackendOptions.defaults().with("tune-small-m", "true");
    try (var tuned = new CudaBackend("cuda", own, options);
        CudaStream stream = own.newStream()) {
      CudaProduct prepared = tuned.prepare(product);
      var call =
          DeviceCall.of(own.allocate("x", 512).address(), own.allocate("y", 192).address(), 2);
      String key = CapCache.key(own.limits(), product.signature(), tuned.hasCublas());
      stream.capture(() -> prepared.enqueue(call, stream.handle())).close();
      assertThat(CapCache.PROCESS.get(key)).isEmpty();
      Parity.run(tuned, product, Parity.gaussian(samples, product, 2));
      assertThat(CapCache.PROCESS.get(key)).isPresent();
    }
  }

  @Test
  void callsTooLargeForOneGridAreSplit() {
    for (FloatType type : List.of(F16, FloatType.F32)) {
      Weights weights = samples.weights(MlxFormat.affine(4, 32), type, Shape.of(2), 1, 32);
      Product product = Product.of(weights, type);
      Tensor tall = samples.gaussian(type, Shape.of(8 * 65_535 + 3, 32), 1);
      Tensor one = Tensor.ofIntegers(DType.U32, Shape.of(1), 1);
      Parity.run(backend, product, Input.gather(weights, tall, null, one));
      Tensor many = tall.slice(0, 66_000).reshape(Shape.of(33_000, 2, 1, 32));
      Parity.run(backend, product, Input.of(weights, many));
    }
  }

  /** The file is sparse: only the last expert, which lies past 4 GiB, holds anything. */
  @ParameterizedTest
  @EnumSource(names = {"F16", "F32"})
  void mappedWeightsLargerThanTheHeap(FloatType type, @TempDir Path folder) throws IOException {
    MlxFormat format = MlxFormat.affine(8, 128);
    var last = (MlxWeights) samples.weights(format, type, 1024, 4096);
    Shape shape = Shape.of(1030, 1024, 4096);
    try (Arena arena = Arena.ofConfined()) {
      var stack =
          new MlxWeights(
              format,
              endingWith(last.codes(), format.codesShape(shape), folder.resolve("w"), arena),
              endingWith(last.scales(), format.scalesShape(shape), folder.resolve("s"), arena),
              endingWith(last.biases(), format.scalesShape(shape), folder.resolve("b"), arena));
      Tensor x = samples.gaussian(type, Shape.of(1, 4096), 1);
      Input input = Input.gather(stack, x, null, Tensor.ofIntegers(DType.U32, Shape.of(1), 1029));
      try (var whole = backend.prepare(Product.of(stack, type));
          var alone = backend.prepare(Product.of(last, type))) {
        assertThat(whole.multiply(input).toFloats()).containsExactly(alone.multiply(x).toFloats());
      }
    }
  }

  @Test
  void threadsShareABackend() {
    Product product = Product.of(samples.weights(FOUR_BITS, F16, 64, 512), F16);
    List<Input> inputs =
        IntStream.range(1, 40).mapToObj(m -> Parity.gaussian(samples, product, 4 * m)).toList();
    assertThat(inputs.parallelStream().map(input -> Parity.run(backend, product, input)))
        .hasSameSizeAs(inputs);
  }

  /** The caller has a context of its own, or none, as another library on its thread would. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theCallersContextStaysCurrent(boolean hasOne) {
    var callers = new CUcontext();
    if (hasOne) {
      var gpu = new CUdevice();
      JCudaDriver.cuDeviceGet(gpu, 0);
      assertThat(JCudaDriver.cuCtxCreate(callers, 0, gpu)).isZero();
    }
    Runnable unchanged =
        () -> {
          var current = new CUcontext();
          JCudaDriver.cuCtxGetCurrent(current);
          assertThat(current).isEqualTo(callers);
        };
    Product product = Product.of(samples.weights(FOUR_BITS, F16, 48, 128), F16);
    try {
      CudaDevice own = CudaDevice.open();
      try (var other = new CudaBackend("cuda", own, BackendOptions.defaults());
          CudaStream stream = own.newStream()) {
        Parity.run(other, product, Parity.gaussian(samples, product, 1));
        Parity.run(other, product, Parity.gaussian(samples, product, 200));
        unchanged.run();
        stream.capture(unchanged).launch();
        own.time(unchanged);
        assertThatThrownBy(() -> own.allocate("everything", 1L << 46))
            .isInstanceOf(CannotCheckException.class);
        unchanged.run();
      }
      unchanged.run();
    } finally {
      if (hasOne) {
        JCudaDriver.cuCtxDestroy(callers);
      }
    }
  }

  @Test
  void theDriversRefusalsAreNamedAndLeaveTheDeviceUsable() {
    assertThatThrownBy(() -> device.allocate("everything", 1L << 46))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageContainingAll("everything", "out of memory");
    assertThatThrownBy(() -> device.load("bad.ptx", TRIVIAL.formatted("frobnicate")))
        .isInstanceOf(BadInputException.class)
        .hasMessageContainingAll("bad.ptx", "line 4");
    PtxModule module = device.load("good.ptx", TRIVIAL.formatted("ret"));
    assertThatThrownBy(() -> module.kernel("absent")).isInstanceOf(BadInputException.class);
    Kernel kernel = module.kernel("k");
    List<Argument> one = List.of(Argument.int32(1));
    Dim3 single = Dim3.of(1);
    assertThatThrownBy(() -> device.launch(kernel, new Launch(single, single, 0, List.of())))
        .isInstanceOf(BadInputException.class);
    assertThatThrownBy(() -> device.launch(kernel, new Launch(single, Dim3.of(1025), 0, one)))
        .isInstanceOf(KernelFaultException.class);
    assertThatThrownBy(() -> device.launch(kernel, new Launch(single, single, 1 << 20, one)))
        .isInstanceOf(KernelFaultException.class);
    assertThat(device.time(() -> device.launch(kernel, new Launch(single, single, 99_000, one))))
        .isPositive();
  }

  private static Tensor endingWith(Tensor last, Shape shape, Path path, Arena arena)
      throws IOException {
    long bytes = last.dtype().bytes(shape.count());
    try (var file =
        FileChannel.open(
            path, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      MemorySegment data = file.map(FileChannel.MapMode.READ_WRITE, 0, bytes, arena);
      data.asSlice(bytes - last.data().byteSize()).copyFrom(last.data());
      return new Tensor(last.dtype(), shape, data.asReadOnly());
    }
  }
}
