package assay.cli.serve;

import assay.cli.output.ExitCode;
import assay.reference.AssayException;
import assay.reference.DType;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** A message to the client. */
record Reply(Map<String, Object> fields, List<MemorySegment> blobs) {
  Reply() {
    this(new LinkedHashMap<>(), new ArrayList<>());
  }

  static Reply error(String message, int exit) {
    return new Reply().put("error", message).put("exit", exit);
  }

  /** What {@code work} gives, or the error that it ends with. */
  static Reply of(Supplier<Reply> work) {
    try {
      return work.get();
    } catch (AssayException e) {
      return error(String.valueOf(e.getMessage()), ExitCode.of(e));
    } catch (OutOfMemoryError _) {
      return error("out of memory; ASSAY_OPTS=-Xmx8g sets the heap", ExitCode.NOT_CHECKED);
    }
  }

  Reply put(String key, Object value) {
    fields.put(key, value);
    return this;
  }

  /** Adds a blob, and gives the value that stands for it. */
  Object attach(MemorySegment blob) {
    blobs.add(blob);
    return Map.of("blob", blobs.size());
  }

  Map<String, Object> attach(Tensor tensor) {
    Map<String, Object> described = describe(tensor.dtype(), tensor.shape());
    described.put("data", attach(tensor.data()));
    return described;
  }

  static Map<String, Object> describe(DType dtype, Shape shape) {
    return new LinkedHashMap<>(
        Map.of("dtype", dtype, "shape", Arrays.stream(shape.toArray()).boxed().toList()));
  }
}
