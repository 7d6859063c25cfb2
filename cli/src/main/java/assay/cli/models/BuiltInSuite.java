package assay.cli.models;

import static assay.reference.FloatType.BF16;
import static assay.reference.FloatType.F16;
import static assay.reference.FloatType.F32;

import assay.files.Entry;
import assay.golden.Samples;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.GgufFormat;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsFormat.ZeroPoints;
import assay.reference.format.QdqFormat;
import assay.reference.format.Weights;
import assay.runtime.CudaRuntime;
import java.util.ArrayList;
import java.util.List;

/** Seeded products with the shapes of real decoders, for {@code verify} without a model. */
final class BuiltInSuite {
  /** The simulator keeps each K, which decides what a kernel does, but gets few outputs. */
  private static final int SIMULATED_N = 9;

  private record Layer(String name, Format format, FloatType type, int experts, int k, int n) {}

  private static final List<Layer> LAYERS =
      List.of(
          new Layer("router", new DenseFormat(F16, Layout.KN), F16, 0, 2048, 256),
          new Layer("shared_gate", new DenseFormat(BF16, Layout.KN), BF16, 0, 2048, 1),
          new Layer("adapter", new DenseFormat(F32, Layout.NK), F32, 0, 1536, 250),
          new Layer("q_proj", nbits(4, 32, ZeroPoints.PACKED), F16, 0, 2560, 4096),
          new Layer("k_proj", nbits(8, 128, ZeroPoints.NONE), BF16, 0, 4096, 1024),
          new Layer("v_proj", nbits(2, 64, ZeroPoints.FLOAT), F32, 0, 1500, 257),
          new Layer("o_proj", new QdqFormat(DType.I4, 32, false, Layout.KN), F16, 0, 2048, 512),
          new Layer("down_proj", MlxFormat.affine(4, 64), BF16, 0, 12288, 1536),
          new Layer("up_proj", MlxFormat.affine(3, 32), F16, 0, 1536, 1024),
          new Layer("gate_proj", MlxFormat.affine(6, 128), F16, 0, 768, 2048),
          new Layer("experts.up", MlxFormat.of(MlxFormat.Mode.MXFP4), BF16, 4, 2880, 256),
          new Layer("experts.down", MlxFormat.of(MlxFormat.Mode.MXFP8), BF16, 4, 1280, 256),
          new Layer("embed", MlxFormat.of(MlxFormat.Mode.NVFP4), F16, 0, 1040, 1000));

  /** Only the CPU backend claims GGUF, so only it is asked for that. */
  private static final List<Layer> CPU_LAYERS =
      List.of(
          new Layer("ffn_gate", GgufFormat.Q4_K, F32, 0, 2560, 512),
          new Layer("output", GgufFormat.Q6_K, F32, 0, 1536, 1001));

  private BuiltInSuite() {}

  private static Format nbits(int bits, int group, ZeroPoints zeroPoints) {
    return new NBitsFormat(bits, group, zeroPoints);
  }

  static List<Entry> entries(String backend, long seed) {
    boolean simulated =
        backend.equals("sim") || (backend.equals("cuda") && CudaRuntime.hostsThisProcess());
    var samples = new Samples(seed);
    var entries = new ArrayList<Entry>();
    var layers = new ArrayList<>(LAYERS);
    layers.addAll(backend.equals("cpu") ? CPU_LAYERS : List.of());
    for (Layer layer : layers) {
      int n = simulated ? Math.min(layer.n, SIMULATED_N) : layer.n;
      Shape batch = layer.experts == 0 ? Shape.SCALAR : Shape.of(layer.experts);
      Weights weights = samples.weights(layer.format, layer.type, batch, n, layer.k);
      entries.add(new Entry.Matmul(layer.name, Product.of(weights, layer.type), List.of()));
    }
    return entries;
  }
}
