package assay.runtime.internal.blas;

import assay.reference.device.Touched;
import assay.runtime.internal.memory.Transfers;
import assay.runtime.internal.order.Work;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * C = alpha op(A) op(B) + beta C, summed in fp64 and rounded once, which is within cuBLAS's own
 * error. An output is undefined if one of its terms is.
 */
public record Gemm(Matrix a, boolean transposesA, Matrix b, boolean transposesB, Matrix c) {
  /** The vectors of an operand along which products are summed, and those with undefined bits. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Vectors(double[][] values, BitSet undefined) {}

  public static double scalar(Transfers memory, long address, Element element) {
    return element.get(read(memory, address, element.bytes), 0);
  }

  public void run(Transfers memory, Work work, double alpha, double beta) {
    boolean multiplies = alpha != 0 && !a.box().isEmpty();
    memory.check(c.box(), "written", true);
    Vectors rows = multiplies ? vectors(memory, work, a, transposesA) : none(c.rows());
    Vectors columns = multiplies ? vectors(memory, work, b, !transposesB) : none(c.columns());
    memory.use(work, c.box(), Touched.Way.WEAK_WRITE);
    int size = c.element().bytes;
    for (int j = 0; j < c.columns(); j++) {
      long address = c.box().row(j);
      ByteBuffer column = read(memory, address, c.rows() * size);
      BitSet undefined = beta == 0 ? new BitSet() : undefined(memory, address, c.rows(), size);
      undefined.or(rows.undefined);
      undefined.set(0, columns.undefined.get(j) ? c.rows() : 0);
      double[] terms = columns.values[j];
      IntStream.range(0, c.rows())
          .parallel()
          .forEach(
              i -> {
                double kept = beta == 0 ? 0 : beta * c.element().get(column, i);
                c.element().put(column, i, alpha * dot(rows.values[i], terms) + kept);
              });
      memory.write(address, MemorySegment.ofBuffer(column));
      for (int from = undefined.nextSetBit(0); from >= 0; ) {
        int to = undefined.nextClearBit(from);
        memory.erase(address + (long) from * size, (long) (to - from) * size);
        from = undefined.nextSetBit(to);
      }
    }
  }

  private static Vectors none(int count) {
    return new Vectors(new double[count][0], new BitSet());
  }

  private static Vectors vectors(Transfers memory, Work work, Matrix matrix, boolean byColumn) {
    memory.check(matrix.box(), "read", true);
    memory.use(work, matrix.box(), Touched.Way.READ);
    double[][] values =
        byColumn
            ? new double[matrix.columns()][matrix.rows()]
            : new double[matrix.rows()][matrix.columns()];
    var undefined = new BitSet();
    int size = matrix.element().bytes;
    for (int j = 0; j < matrix.columns(); j++) {
      long address = matrix.box().row(j);
      ByteBuffer column = read(memory, address, matrix.rows() * size);
      for (int i = 0; i < matrix.rows(); i++) {
        values[byColumn ? j : i][byColumn ? i : j] = matrix.element().get(column, i);
      }
      BitSet unknown = undefined(memory, address, matrix.rows(), size);
      if (byColumn) {
        undefined.set(j, !unknown.isEmpty());
      } else {
        undefined.or(unknown);
      }
    }
    return new Vectors(values, undefined);
  }

  private static BitSet undefined(Transfers memory, long address, int count, int size) {
    var undefined = new BitSet();
    if (memory.firstUndefined(address, (long) count * size).isPresent()) {
      for (int i = 0; i < count; i++) {
        undefined.set(i, memory.firstUndefined(address + (long) i * size, size).isPresent());
      }
    }
    return undefined;
  }

  private static ByteBuffer read(Transfers memory, long address, int bytes) {
    byte[] data = new byte[bytes];
    memory.read(address, MemorySegment.ofArray(data));
    return ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static double dot(double[] one, double[] other) {
    double sum = 0;
    for (int i = 0; i < one.length; i++) {
      sum += one[i] * other[i];
    }
    return sum;
  }
}
