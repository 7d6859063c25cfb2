package assay.cli.serve;

import assay.files.io.Json;
import assay.reference.DType;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.BitSet;
import java.util.List;

/** A message from the client. {@code parts} are its JSON and then its blobs. */
record Request(Json json, List<MemorySegment> parts) {
  private static final int LONGEST_LIST = 1 << 16;

  String op() {
    return text("op");
  }

  String text(String key) {
    return json.require(key).text();
  }

  MemorySegment blob(Json reference) {
    return parts.get(reference.require("blob").toInt());
  }

  BitSet bits(Json reference) {
    return BitSet.valueOf(blob(reference).toArray(ValueLayout.JAVA_BYTE));
  }

  Tensor tensor(Json tensor) {
    return new Tensor(
        tensor.require("dtype").oneOf(DType.values()),
        Shape.of(numbers(tensor, "shape")),
        blob(tensor.require("data")));
  }

  static List<Json> list(Json holder, String key) {
    return holder.require(key).elements(LONGEST_LIST);
  }

  static long[] numbers(Json holder, String key) {
    return list(holder, key).stream().mapToLong(Json::toLong).toArray();
  }
}
