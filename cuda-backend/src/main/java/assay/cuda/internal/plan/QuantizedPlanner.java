package assay.cuda.internal.plan;

import assay.reference.Contract;
import assay.reference.Plan;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.format.Weights;
import java.util.Optional;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Dispatch for quantized weights: onto the tensor cores for floats, else onto those for integers,
 * else in fp32, else to the general kernel.
 */
public final class QuantizedPlanner implements Planner {
  private static final long MAX_DEQUANTIZED_BYTES = 512 << 20;

  private final Fields fields;
  private final @Nullable Weights weights;
  private final Machine machine;
  private final Alphabet alphabet;
  private final @Nullable Repacking repacking;

  /** What keeps the product off the tensor cores for floats, if anything does. */
  private final String obstacle;

  QuantizedPlanner(
      Fields fields, @Nullable Weights weights, Machine machine, Optional<String> misfit) {
    this.fields = fields;
    this.weights = weights;
    this.machine = machine;
    alphabet = Alphabet.of(fields);
    int span = fields.span(!alphabet.includesZeroPoints());
    boolean alongK = fields.groupsRunAlongK();
    if (!alongK || span < Math.min(TermOrder.MIN_SPAN, signature().k())) {
      obstacle = alongK ? "groups of fewer than " + TermOrder.MIN_SPAN : "groups run along N";
      repacking = null;
      return;
    }
    var tiled = new TermOrder(fields, span, weights, TileFormat.K_MULTIPLE);
    obstacle = misfit.or(() -> TileFormat.obstacle(fields, alphabet, tiled.group())).orElse("");
    if (obstacle.isEmpty()) {
      repacking =
          new Repacking(fields, alphabet, tiled, TileFormat.of(fields, alphabet, tiled.group()));
    } else {
      var order = new TermOrder(fields, span, weights, FmaFormat.CHUNK);
      repacking =
          ByteFormat.of(fields, alphabet, order)
              .map(RecordFormat.class::cast)
              .or(() -> FmaFormat.of(fields, alphabet, order))
              .map(format -> new Repacking(fields, alphabet, order, format))
              .orElse(null);
    }
  }

  @Override
  public Signature signature() {
    return fields.signature();
  }

  public Fields fields() {
    return fields;
  }

  public Alphabet alphabet() {
    return alphabet;
  }

  /** Empty if the weights go to the general kernel. */
  public Optional<Repacking> repacking() {
    return Optional.ofNullable(repacking);
  }

  /**
   * The dispatch for weights with a value that the tensor cores' records turned out not to hold.
   */
  public QuantizedPlanner withoutTensorCores(String misfit) {
    return new QuantizedPlanner(fields, weights, machine, Optional.of(misfit));
  }

  @Override
  public Choice choose(Workload workload, IntSupplier cap) {
    if (repacking == null) {
      return new Choice(
          Route.Fixed.QUANTIZED_GEMM, () -> new Plan("quantized_gemm", obstacle, DenseGemm.PLAIN));
    }
    TermOrder order = repacking.order();
    return switch (repacking.format()) {
      case ByteFormat format ->
          new BytePlanner(signature(), format, order, machine.limits(), machine.shortcuts())
              .choose(workload, obstacle);
      case FmaFormat format ->
          new FmaPlanner(signature(), format, order, machine.limits(), machine.shortcuts())
              .choose(workload, obstacle);
      case TileFormat format ->
          onTensorCores(
              new TiledPlanner(signature(), format, order, machine.limits(), machine.shortcuts()),
              workload,
              cap);
    };
  }

  private Choice onTensorCores(TiledPlanner tiled, Workload workload, IntSupplier cap) {
    Signature signature = signature();
    if (workload.rows() == 1) {
      return tiled.choose(workload, () -> "M = 1");
    }
    if (Blocks.isBatch(signature, workload)) {
      return tiled.choose(workload, () -> "a batch of matrices");
    }
    if (tiled.order().movesX()) {
      return tiled.choose(workload, () -> "M > 1");
    }
    if (signature.type().dtype().bytes((long) signature.n() * signature.k())
        > MAX_DEQUANTIZED_BYTES) {
      return tiled.choose(workload, () -> "too large to dequantize");
    }
    int most = workload.rows() > MAX_CAP ? MAX_CAP : cap.getAsInt();
    if (workload.rows() <= most) {
      return tiled.choose(workload, () -> "M <= " + most);
    }
    if (machine.cublas().getAsBoolean()) {
      return dequantized(
          Route.Fixed.DEQUANTIZE_THEN_CUBLAS, "dequantize_cublas", most, () -> DenseGemm.CUBLAS);
    }
    DenseGemm gemm = DenseGemm.ofOneType(signature, workload, machine.limits());
    return dequantized(
        new Route.Dequantized(gemm.route()), "dequantize_gemm", most, gemm::contract);
  }

  private static Choice dequantized(Route route, String kernel, int cap, Supplier<Contract> gemm) {
    return new Choice(
        route,
        () ->
            new Plan(
                kernel, "M > " + cap, gemm.get().withWeights(Contract.WeightPrecision.ROUNDED)));
  }
}
