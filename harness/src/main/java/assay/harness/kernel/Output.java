package assay.harness.kernel;

import assay.harness.Answer;
import assay.harness.Fault;
import assay.harness.Job;
import assay.reference.Tensor;
import java.util.BitSet;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * What one call leaves in its buffers.
 *
 * @param before what y held ahead of the call, if some of its rows must stay so
 */
record Output(Job job, int call, Memory memory, @Nullable Answer before) {
  /** Made ahead of the call. */
  Output(Job job, int call, Memory memory) {
    this(job, call, memory, job.untouchedRows(call).isEmpty() ? null : read(job, call, memory));
  }

  /** A write to anything but the outputs and the scratch. */
  Optional<Fault> strayWrite() {
    return memory.regions().stream()
        .flatMap(region -> region.strayWrite(call).stream())
        .findFirst()
        .or(this::touchedRow);
  }

  private Optional<Fault> touchedRow() {
    OptionalInt row =
        before == null
            ? OptionalInt.empty()
            : read(job, call, memory)
                .firstChanged(job.untouchedRows(call), job.sizes().n(), before);
    return row.stream().mapToObj(at -> Fault.ofTouched(at, job.sizes().m(), call)).findFirst();
  }

  /** Only a checking device can tell which outputs are unwritten. */
  Answer answer() {
    return read(job, call, memory).zeroed(job.untouchedRows(call), job.sizes().n());
  }

  private static Answer read(Job job, int call, Memory memory) {
    Region output = memory.region("y");
    Tensor y = output.download(job.calls().get(call).outputShape());
    var unwritten = new BitSet();
    for (int row = 0; row < output.operand.rows(); row++) {
      int first = row * job.sizes().n();
      output.unwritten(row).stream().forEach(column -> unwritten.set(first + column));
    }
    return new Answer(y, unwritten);
  }
}
