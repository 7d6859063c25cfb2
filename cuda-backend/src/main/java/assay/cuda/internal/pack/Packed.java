package assay.cuda.internal.pack;

import assay.cuda.internal.plan.ByteFormat;
import assay.cuda.internal.plan.FmaFormat;
import assay.cuda.internal.plan.QuantizedPlanner;
import assay.cuda.internal.plan.TileFormat;
import assay.reference.device.Argument;
import assay.reference.format.Weights;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Quantized weights on the host, as they will lie on a device. */
public final class Packed implements AutoCloseable {
  private final QuantizedPlanner planner;
  private final Packer packer;
  private final Arena arena = Arena.ofShared();
  private final MemorySegment data;

  private Packed(QuantizedPlanner planner, Packer packer, int threads) {
    this.planner = planner;
    this.packer = packer;
    try {
      data = packer.pack(arena, threads);
    } catch (RuntimeException e) {
      arena.close();
      throw e;
    }
  }

  /** Packs the weights as the planner has them, or else as its next choice does. */
  public static Packed of(Weights weights, QuantizedPlanner planner, int threads) {
    Packer packer =
        planner
            .repacking()
            .<Packer>map(
                repacking ->
                    switch (repacking.format()) {
                      case TileFormat format -> new TilePacker(weights, repacking, format);
                      case ByteFormat format -> new BytePacker(weights, repacking, format);
                      case FmaFormat format -> new FmaPacker(weights, repacking, format);
                    })
            .orElseGet(() -> new PlainPacker(weights, planner.fields(), planner.alphabet()));
    try {
      return new Packed(planner, packer, threads);
    } catch (TilePacker.MisfitException e) {
      return of(weights, planner.withoutTensorCores(e.reason), threads);
    }
  }

  /** The dispatch that goes with this data. */
  public QuantizedPlanner planner() {
    return planner;
  }

  public MemorySegment data() {
    return data;
  }

  /** What tells a kernel of a copy of the data at {@code address}. */
  public Argument argument(long address) {
    return packer.argument(address);
  }

  @Override
  public void close() {
    arena.close();
  }
}
