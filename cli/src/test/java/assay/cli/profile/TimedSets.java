package assay.cli.profile;

import static assay.reference.FloatType.BF16;
import static assay.reference.FloatType.F16;
import static assay.reference.FloatType.F32;

import assay.cli.profile.ProfileWeights.Size;
import assay.files.Computes;
import assay.harness.spec.KernelFile;
import assay.reference.FloatType;
import assay.reference.device.Argument;
import assay.reference.device.Dim3;
import assay.reference.device.Launch;
import assay.reference.format.BnbFormat;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.GgufFormat;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.NBitsFormat;
import assay.simulator.calibration.Trial;
import assay.simulator.calibration.Trial.Operand;
import assay.simulator.calibration.Trial.Role;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.zip.GZIPInputStream;

/**
 * The real kernels against which the time model is held. The model may be developed on the training
 * and held-out sets. Once the blind set has steered it, a new one is needed.
 */
final class TimedSets {
  /** The stored measurements are of the kernel for up to 8 rows, at M = 1 too. */
  private static final Map<String, String> USUAL = Map.of("cublas", "false", "one-row", "false");

  private static final Map<String, String> SERIAL =
      Map.of("cublas", "false", "one-row", "false", "overlap", "false");
  private static final Map<String, String> DEQUANTIZE =
      Map.of("cublas", "false", "small-m-cap", "1");
  private static final String TRITON = "simulator/src/test/resources/assay/simulator/differential";
  private static final String ZOO =
      "affine3 affine4 affine5 bf16-sums cached-bf16 cub-f32 factored-nbits half2-sums mma-f16 mxfp4"
          + " mxfp8 nbits2-packed nbits4-float nbits4-packed nbits8-rounded nvfp4 pipeline-f16"
          + " split-atomics split-tickets staged-kn tree-f16 tree-f32 vector-bf16 wmma-nbits";

  private final List<TimedCase> cases = new ArrayList<>();

  private TimedSets() {}

  static List<TimedCase> heldOut(Path conformance) {
    var set = new TimedSets();
    set.conformance(
        conformance,
        sizes(
            "1536x256,2560x1024,4096x1024,2048x1536,2560x4096,4096x4096,9728x2560,1536x12288,"
                + "12288x1536,4096x12288"));
    set.dense();
    set.quantized();
    return set.cases;
  }

  /** New shapes, and kernels that were written after the model: nothing here has steered it. */
  static List<TimedCase> blind(Path conformance) {
    var set = new TimedSets();
    set.conformance(
        conformance,
        sizes("1024x512,3072x1024,2048x2048,3584x3584,5120x2048,2048x6144,7168x4096,4096x11008"));
    List<Size> sizes = sizes("3072x1024,2048x2048,3584x3584,7168x2048,2048x6144");
    List<Size> narrow = sizes("1024x512,3072x1024,3584x256,5120x768");
    var columns = new DenseFormat(F16, Layout.KN);
    var four = new NBitsFormat(4, 32, NBitsFormat.ZeroPoints.PACKED, false);
    Format eight = MlxFormat.affine(8, 64);
    Map<String, String> usual = Map.of("cublas", "false");
    set.call("dense_gemv", columns, F16, narrow, usual, 1);
    set.call("strided", columns, F16, narrow, Map.of("cublas", "false", "prepack", "false"), 1);
    set.call("dense_gemm [K,N]", columns, F16, sizes, usual, 1, 4);
    set.call("nbits4", four, F16, sizes, usual, 1, 4, 16, 64);
    set.call("dequantize_gemm", four, F16, sizes, DEQUANTIZE, 4, 16, 64);
    set.call("qmv_fast", eight, BF16, sizes, usual, 1, 16);
    set.call("qmv", eight, BF16, sizes, Map.of("cublas", "false", "fast-path", "false"), 1, 16);
    set.call("affine3", MlxFormat.affine(3, 64), BF16, sizes, usual, 1);
    return set.cases;
  }

  static List<TimedCase> training(Path root) {
    var set = new TimedSets();
    List<Size> sizes = sizes("2048x512,1024x3072,3072x3072,8192x2048,2048x8192,5120x5120");
    set.triton(root.resolve(TRITON).resolve("kernels"), sizes);
    for (String name : ZOO.split(" ", -1)) {
      KernelFile file = KernelFile.read(root.resolve("zoo/sound").resolve(name));
      sizes.forEach(size -> set.claimed(name, file, size, 1));
      sizes.subList(1, 3).forEach(size -> set.claimed(name, file, size, 8));
    }
    for (Format format : List.of(MlxFormat.of(MlxFormat.Mode.MXFP4), MlxFormat.affine(6, 32))) {
      set.call(format.id() + format.bits(), format, F16, sizes, USUAL, 1, 6, 24, 96);
      set.call(format.id() + format.bits() + " serial", format, F16, sizes, SERIAL, 1, 24);
    }
    Format nvfp4 = MlxFormat.of(MlxFormat.Mode.NVFP4);
    set.call("nvfp4 tiled", nvfp4, BF16, sizes.subList(0, 4), USUAL, 1, 12);
    set.call(
        "mxfp8 f32", MlxFormat.of(MlxFormat.Mode.MXFP8), F32, sizes.subList(0, 4), USUAL, 1, 8);
    return set.cases;
  }

  private void dense() {
    List<Size> large = sizes("4096x4096,4096x2560,9728x2560,12288x1536");
    List<Size> small = sizes("2048x256,1536x256,2560x1024,4096x1024");
    var rows = new DenseFormat(F16, Layout.NK);
    var columns = new DenseFormat(F16, Layout.KN);
    call("dense_gemv", rows, F16, large, USUAL, 1);
    call("dense_gemv", columns, F16, small, USUAL, 1);
    call("dense_gemv serial", rows, F16, large, SERIAL, 1);
    call("dense_gemv serial", columns, F16, small, SERIAL, 1);
    call("dense_gemm [K,N]", columns, F16, large, USUAL, 1, 4);
    call("dense_gemm [N,K]", rows, F16, large, USUAL, 4, 16);
  }

  private void quantized() {
    List<Size> sizes = sizes("2560x1024,2048x1536,4096x4096,9728x2560,1536x12288");
    List<Size> few = sizes("2560x1024,4096x4096,4096x12288");
    var four = new NBitsFormat(4, 32, NBitsFormat.ZeroPoints.PACKED, false);
    var eight = new NBitsFormat(8, 128, NBitsFormat.ZeroPoints.NONE, false);
    call("nbits4", four, F16, sizes, USUAL, 1, 4, 16, 64);
    call("nbits4 serial", four, F16, sizes, SERIAL, 1, 16);
    call("dequantize_gemm", four, F16, sizes, DEQUANTIZE, 4, 16, 64);
    call("nbits8", eight, BF16, few, USUAL, 1, 8, 16);
    call("fma nbits", four, F32, few, Map.of("cublas", "false"), 1, 4);
    Map<String, String> alone = Map.of("cublas", "false", "overlap", "false");
    for (Format format : List.of(GgufFormat.Q4_K, GgufFormat.Q6_K, GgufFormat.IQ2_XS)) {
      call("digits " + format.id(), format, F32, few, alone, 1, 4);
    }
    call("fma nf4", new BnbFormat(BnbFormat.Type.NF4, 64, false), F16, few, alone, 1);
    var wholeSteps = new NBitsFormat(4, 128, NBitsFormat.ZeroPoints.PACKED, false);
    call("nbits4 g128", wholeSteps, F16, sizes, alone, 1, 16, 64);
    Format affine = MlxFormat.affine(4, 64);
    List<Size> ragged = sizes.stream().map(size -> new Size(size.k() - 64, size.n())).toList();
    call("qmv_fast", affine, BF16, sizes, USUAL, 1, 16);
    call("qmv", affine, BF16, ragged, USUAL, 1, 16);
    for (Size size : sizes("2048x768,768x2048,2048x1536")) {
      cases.add(new TimedCase.Called("gather_qmv_fast", affine, BF16, size, 8, USUAL, List.of(1)));
    }
  }

  private void conformance(Path folder, List<Size> sizes) {
    KernelFile nbits = KernelFile.read(folder.resolve("kernels/sound-nbits"));
    for (Size size : sizes) {
      int k = size.k();
      int n = size.n();
      long weights = (long) k * n;
      Operand x = warm("x", 2L * k);
      Operand y = output("y", 2L * n);
      Operand dense = cold("w", 2 * weights);
      Operand codes = cold("w", weights / 2);
      Code.read(folder, "gemv_block")
          .add(this, size, 1, Dim3.of(n), Dim3.of(256), 0, x, dense, y, k);
      Code.read(folder, "q4_half2")
          .add(
              this,
              size,
              1,
              Dim3.of(n / 8),
              new Dim3(32, 8, 1),
              0,
              x,
              codes,
              cold("s", weights / 16),
              y,
              k);
      Code.read(folder, "triton_gemv")
          .add(this, size, 1, Dim3.of(n / 8), Dim3.of(128), 512, x, dense, y, k, n, 0L, 0L);
      for (int m : new int[] {1, 16}) {
        Object[] arguments = {
          warm("x", 2L * m * k),
          codes,
          cold("s", weights / 32),
          output("y", 2L * m * n),
          m,
          k,
          n,
          0L,
          0L
        };
        Code.read(folder, "triton_q4_dot")
            .add(this, size, m, Dim3.of(n / 32), Dim3.of(128), 8192, arguments);
      }
      Code.read(folder, "transpose")
          .add(
              this,
              size,
              1,
              new Dim3(n / 32, k / 32, 1),
              new Dim3(32, 8, 1),
              0,
              dense,
              output("t", 2 * weights),
              k,
              n);
      long tiles = weights / 1024;
      Object[] fragments = {
        cold("a", 512 * tiles),
        cold("b", 256 * tiles),
        cold("c", 512 * tiles),
        output("d", 512 * tiles)
      };
      Code.read(folder, "mma_f16").add(this, size, 1, Dim3.of(tiles), Dim3.of(32), 0, fragments);
      claimed("sound-nbits", nbits, size, 1);
      claimed("sound-nbits", nbits, size, 4);
    }
  }

  private void triton(Path folder, List<Size> sizes) {
    for (Size size : sizes) {
      int k = size.k();
      int n = size.n();
      long weights = (long) k * n;
      Operand w = cold("w", 2 * weights);
      Object[] gemv = {w, warm("x", 2L * k), output("y", 2L * n), n, k, 0L, 0L};
      Object[] dot = {warm("x", 16L * k), w, output("y", 32L * n), 8, n, k, 0L, 0L};
      Code.addTriton(this, folder, "gemv_f16", size, 1, n / 8, gemv);
      Code.addTriton(this, folder, "gemv_odd", size, 1, n / 4, gemv);
      Code.addTriton(this, folder, "dot_f16", size, 8, n / 32, dot);
      Code.addTriton(this, folder, "dot_bf16", size, 8, n / 64, dot);
      Code.addTriton(this, folder, "dot_turing", size, 8, n / 16, dot);
      long rows = weights / 2048;
      Object[] softmax = {
        cold("x", 802 * rows), output("y", 1604 * rows), output("best", 4 * rows), 401, 0L, 0L
      };
      Code.addTriton(this, folder, "softmax", size, 1, rows, softmax);
      Object[] norm = {
        cold("x", 512 * rows),
        cold("gate", 512 * rows),
        output("codes", 256 * rows),
        output("scales", 32 * rows),
        1,
        0L,
        0L
      };
      Code.addTriton(this, folder, "norm", size, 1, rows, norm);
    }
  }

  /** A kernel whose file says what it computes. */
  private void claimed(String name, KernelFile file, Size size, int m) {
    Computes computes = file.claim().computes().getFirst();
    Format format = computes.format();
    int k = size.k();
    int n = size.n();
    long element = computes.type().dtype().bytes(1);
    long groups = (long) k * n / format.group();
    boolean floatZeros =
        format instanceof NBitsFormat nbits && nbits.zeroPoints() == NBitsFormat.ZeroPoints.FLOAT;
    boolean byteScales = format instanceof MlxFormat mlx && mlx.mode() != MlxFormat.Mode.AFFINE;
    var operands = new ArrayList<Operand>();
    for (String buffer : file.buffers()) {
      operands.add(
          switch (buffer) {
            case "x" -> warm(buffer, element * m * k);
            case "bias" -> warm(buffer, element * n);
            case "y" -> output(buffer, element * m * n);
            case "weight" -> cold(buffer, (long) k * n * format.bits() / Byte.SIZE);
            case "scales", "biases" -> cold(buffer, byteScales ? groups : groups * element);
            case "zero_points" ->
                cold(buffer, floatZeros ? groups * element : groups * format.bits() / Byte.SIZE);
            default -> output(buffer, file.scratchBytes(buffer, m, k, n).orElseThrow());
          });
    }
    cases.add(
        new TimedCase.Launched(
            new Trial(
                TimedCase.name(name, size, m),
                file.ptx(),
                file.entry(),
                false,
                operands,
                buffers -> file.launch(m, k, n, buffers))));
  }

  private void call(
      String kernel,
      Format format,
      FloatType type,
      List<Size> sizes,
      Map<String, String> settings,
      Integer... rows) {
    for (Size size : sizes) {
      cases.add(new TimedCase.Called(kernel, format, type, size, 1, settings, List.of(rows)));
    }
  }

  private static List<Size> sizes(String list) {
    var shapes = new ProfileWeights.Shapes();
    shapes.shapes = list;
    return shapes.sizes();
  }

  private static Operand cold(String name, long bytes) {
    return new Operand(name, bytes, Role.COLD);
  }

  private static Operand warm(String name, long bytes) {
    return new Operand(name, bytes, Role.WARM);
  }

  private static Operand output(String name, long bytes) {
    return new Operand(name, bytes, Role.OUTPUT);
  }

  /** A kernel whose launch is spelled out here. */
  private record Code(String name, String ptx, String entry) {
    static Code read(Path conformance, String name) {
      KernelFile file = KernelFile.read(conformance.resolve("ptx").resolve(name));
      return new Code(name, file.ptx(), file.entry());
    }

    /** The first line is {@code // launch ENTRY GRID THREADS SHARED ...}. */
    static void addTriton(
        TimedSets set,
        Path folder,
        String name,
        Size size,
        int m,
        long blocks,
        Object[] arguments) {
      Path file = folder.resolve("triton-" + name + ".ptx.gz");
      try (InputStream in = new GZIPInputStream(Files.newInputStream(file))) {
        String ptx = new String(in.readAllBytes(), StandardCharsets.UTF_8);
        String[] words = ptx.split(" ", 7);
        Dim3 block = Dim3.of(Long.parseLong(words[4]));
        new Code("triton " + name, ptx, words[2])
            .add(set, size, m, Dim3.of(blocks), block, Long.parseLong(words[5]), arguments);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    /** Each argument is an {@link Operand}, an int or a long. */
    void add(
        TimedSets set, Size size, int m, Dim3 grid, Dim3 block, long shared, Object... values) {
      List<Operand> operands =
          Arrays.stream(values).filter(Operand.class::isInstance).map(Operand.class::cast).toList();
      set.cases.add(
          new TimedCase.Launched(
              new Trial(
                  TimedCase.name(name, size, m),
                  ptx,
                  entry,
                  false,
                  operands,
                  buffers -> {
                    var arguments = new ArrayList<Argument>();
                    for (Object value : values) {
                      arguments.add(
                          switch (value) {
                            case Operand operand ->
                                Argument.pointer(
                                    Objects.requireNonNull(buffers.get(operand.name())));
                            case Integer number -> Argument.int32(number);
                            default -> Argument.int64((Long) value);
                          });
                    }
                    return new Launch(grid, block, shared, arguments);
                  })));
    }
  }
}
