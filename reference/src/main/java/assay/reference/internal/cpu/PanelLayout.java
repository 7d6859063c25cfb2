package assay.reference.internal.cpu;

import static assay.reference.simd.Lines.COLUMNS;
import static assay.reference.simd.Species.LANES;

import assay.reference.FloatType;
import assay.reference.format.Elements;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import assay.reference.format.part.Role;
import assay.reference.internal.cpu.simd.Strip;
import assay.reference.internal.cpu.simd.Strip.Lanes;
import assay.reference.internal.cpu.simd.TableKernels;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a panel of neighbouring columns is repacked.
 *
 * @param offsets the runs' offsets as one run of fp32 weights, which multiplies the runs' sums of x
 */
record PanelLayout(Strip weights, @Nullable Strip offsets) {
  /** This many bytes of a panel, and eight rows of x for them, fit a second-level cache. */
  static final int STRETCH = 1 << 16;

  /** Whether two vectors hold a table. */
  static final boolean HAS_TABLES = 2 * LANES >= TableKernels.ENTRIES;

  /** The narrowest lanes that may hold the weights. Packing finds out whether they do. */
  static Lanes lanesFor(Runs runs) {
    if (!runs.order.factored) {
      return lanesOfFormedWeights(runs);
    }
    return switch (runs.range) {
      case Elements.Grid _ -> runs.hasNibbles() ? Lanes.CODES4 : Lanes.CODES8;
      case Elements.Table _ -> HAS_TABLES ? Lanes.TABLE : Lanes.F32;
      case Elements.E4m3 _ -> Lanes.E4M3;
      case Elements.Floats floats -> Lanes.valueOf(floats.type().name());
    };
  }

  /**
   * Groups with offsets get here only if they run along N. A small float times another usually fits
   * bf16.
   */
  private static Lanes lanesOfFormedWeights(Runs runs) {
    if (runs.column.hasOffsets) {
      return runs.format.bits() <= Lanes.ACROSS4.bits() ? Lanes.ACROSS4 : Lanes.ACROSS8;
    }
    boolean smallScales =
        Part.find(
                runs.format.parts(FloatType.F32, runs.format.nStep(), runs.format.kStep()),
                Role.SCALE)
            .map(Field::encoding)
            .filter(scales -> scales instanceof Encoding.E8m0 || scales instanceof Encoding.E4m3)
            .isPresent();
    return smallScales ? Lanes.BF16 : Lanes.F32;
  }

  static PanelLayout of(Runs runs, Lanes lanes) {
    boolean scaled = !(runs.range instanceof Elements.Floats);
    Strip weights = Strip.at(0, lanes, runs.unit(), runs.length, runs.count, scaled);
    int evenCount = runs.count + runs.count % 2;
    return new PanelLayout(
        weights,
        runs.hasOffsets ? Strip.at(weights.end(), Lanes.F32, 1, evenCount, 1, false) : null);
  }

  /** The strips in the order of their activations. */
  List<Strip> strips() {
    return Stream.concat(Stream.of(weights), Stream.ofNullable(offsets)).toList();
  }

  /** The same with the weights cut into stretches that stay in the cache while tiles reuse them. */
  List<Strip> stretches() {
    int bits = weights.lanes().isWidenedForTiles() ? Float.SIZE : weights.lanes().bits();
    int runs = STRETCH * Byte.SIZE / (COLUMNS * bits * weights.run());
    Stream<Strip> parts =
        IntStream.range(0, Math.ceilDiv(weights.runs(), runs))
            .mapToObj(i -> weights.part(i * runs, runs));
    return Stream.concat(parts, Stream.ofNullable(offsets)).toList();
  }

  long bytes() {
    return (offsets == null ? weights : offsets).end();
  }

  /** The floats in a row of activations: K padded to whole runs, then any sums of runs. */
  int rowLength() {
    return weights.length() + (offsets == null ? 0 : offsets.length());
  }
}
