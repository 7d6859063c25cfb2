package assay.benchmarks;

import assay.reference.FloatType;
import com.github.tjake.jlama.tensor.FloatBufferTensor;
import com.github.tjake.jlama.tensor.Q4ByteBufferTensor;
import com.github.tjake.jlama.tensor.operations.PanamaTensorOperations;
import com.github.tjake.jlama.tensor.operations.TensorOperations;
import com.github.tjake.jlama.util.MachineSpec;

/** Jlama's Vector API kernel on its own 4-bit format, which has no zero points, with fp32 x. */
final class JlamaPeer implements Contender.Multiplier {
  private final TensorOperations operations = new PanamaTensorOperations(MachineSpec.VECTOR_TYPE);
  private final int k;
  private final int n;
  private final FloatBufferTensor x;
  private final Q4ByteBufferTensor weights;
  private final FloatBufferTensor y;

  JlamaPeer(Work work) {
    k = work.product().k();
    n = work.product().n();
    x = new FloatBufferTensor(1, k);
    x.getMemorySegment().copyFrom(work.input().x().data());
    var floats = new FloatBufferTensor(n, k);
    floats.getMemorySegment().copyFrom(work.product().weights().dequantize(FloatType.F32).data());
    weights = new Q4ByteBufferTensor(floats);
    y = new FloatBufferTensor(1, n);
  }

  @Override
  public void run() {
    operations.dotProductChunk(y, x, weights, 0, k, 0, n);
  }

  /** Against Jlama's own reading of its weights, since it quantized them again. */
  @Override
  public double error() {
    run();
    double worst = 0;
    // Its reader finds a weight through a float, which is exact for the first 2^24 only.
    for (int column = Math.min(n, (1 << 24) / k) - 1; column >= 0; column -= 37) {
      double sum = 0;
      double size = 0;
      for (int i = 0; i < k; i++) {
        double term = x.get(0, i) * (double) weights.get(column, i);
        sum += term;
        size += Math.abs(term);
      }
      worst = Math.max(worst, Math.abs(y.get(0, column) - sum) / size);
    }
    return worst;
  }
}
