package assay.harness.kernel;

import assay.harness.Job;
import assay.harness.Sizes;
import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Launch;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Chooses the few blocks that run of grids that host code decides. Nothing says which axis is N, so
 * the longest is taken for it. A wrong guess finishes no output, and so gives no verdict.
 */
final class UnknownGrids {
  /** What a block is taken to compute. */
  private static final int COLUMNS_PER_BLOCK = 8;

  private final Job job;
  private final List<DeviceBuffer> ofColumns;
  private boolean begun;

  UnknownGrids(Job job, List<DeviceBuffer> ofColumns) {
    this.job = job;
    this.ofColumns = ofColumns;
  }

  /** The part of a call that a sample of {@code count} blocks runs. */
  static double share(Sizes sizes, int count) {
    return Math.min(1, (double) count * COLUMNS_PER_BLOCK / sizes.n());
  }

  /** A launch before any that is given the weights or y prepares x, and runs whole. */
  List<Long> sample(Launch launch) {
    begun |= launch.arguments().stream().anyMatch(this::pointsToColumns);
    return begun && !job.setup().runsEveryBlock()
        ? Blocks.alongLongest(launch.grid(), share(job.sizes(), job.setup().blocks()), job.setup())
        : List.of();
  }

  private boolean pointsToColumns(Argument argument) {
    LongBuffer words =
        ByteBuffer.wrap(argument.bytes()).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
    return IntStream.range(0, words.limit())
        .mapToLong(words::get)
        .anyMatch(
            word ->
                ofColumns.stream()
                    .anyMatch(
                        buffer ->
                            word >= buffer.address() && word < buffer.address() + buffer.bytes()));
  }
}
