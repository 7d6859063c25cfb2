package assay.cli.serve;

import assay.files.io.Json;
import assay.reference.device.CheckingDevice;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.RunReport;
import assay.reference.device.Touched;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * Some of the client's memory, on a device for one launch.
 *
 * @param lead the unwritten bytes before {@code data}, which give it the client's alignment
 * @param unwritten the bytes of {@code data} that hold nothing
 */
record HostBuffer(DeviceBuffer buffer, int lead, MemorySegment data, BitSet unwritten) {
  private static final int CHUNK = 1 << 16;

  /** With {@code lenient}, it takes undefined values if the client calls it scratch. */
  static HostBuffer allocate(
      CheckingDevice device, Request request, Json described, boolean lenient) {
    MemorySegment data = request.blob(described.require("data"));
    int lead = described.require("lead").toInt();
    String name = described.require("name").text();
    long bytes = lead + data.byteSize();
    boolean scratch = lenient && described.find("scratch").map(Json::toBoolean).orElse(false);
    return new HostBuffer(
        scratch ? device.allocateScratch(name, bytes) : device.allocate(name, bytes),
        lead,
        data,
        described.find("unwritten").map(request::bits).orElseGet(BitSet::new));
  }

  void upload() {
    int size = (int) data.byteSize();
    for (int from = unwritten.nextClearBit(0); from < size; ) {
      int gap = unwritten.nextSetBit(from);
      int to = gap < 0 ? size : gap;
      buffer.write((long) lead + from, data.asSlice(from, to - from));
      from = unwritten.nextClearBit(to);
    }
  }

  /** Compares piece by piece, since most bytes are weights, which need no second copy. */
  private boolean holdsData() {
    var piece = MemorySegment.ofArray(new byte[(int) Math.min(CHUNK, data.byteSize())]);
    for (long at = 0; at < data.byteSize(); at += CHUNK) {
      MemorySegment now = piece.asSlice(0, Math.min(CHUNK, data.byteSize() - at));
      buffer.read(lead + at, now);
      if (now.mismatch(data.asSlice(at, now.byteSize())) >= 0) {
        return false;
      }
    }
    return true;
  }

  /** What it holds now, unless that is what it held. */
  Optional<Map<String, Object>> change(CheckingDevice device, int index, Reply reply) {
    int size = (int) data.byteSize();
    BitSet stillUnwritten = device.unwritten(buffer, lead, size);
    boolean leadWritten = device.unwritten(buffer, 0, lead).cardinality() < lead;
    if (!leadWritten && stillUnwritten.equals(unwritten) && holdsData()) {
      return Optional.empty();
    }
    var now = MemorySegment.ofArray(new byte[size]);
    buffer.read(lead, now);
    Object bits = reply.attach(MemorySegment.ofArray(stillUnwritten.toByteArray()));
    return Optional.of(
        Map.of(
            "buffer",
            index,
            "data",
            reply.attach(now),
            "unwritten",
            bits,
            "lead_written",
            leadWritten));
  }

  /** For each way in which a launch used {@code data}, the offsets at which spans start and end. */
  Map<String, Object> touched(RunReport report, Reply reply) {
    long start = buffer.address() + lead;
    var ways = new LinkedHashMap<String, Object>();
    for (Touched.Way way : Touched.Way.values()) {
      long[] bounds =
          report.touched().stream()
              .filter(span -> span.way() == way)
              .filter(
                  span ->
                      span.address() + span.bytes() > start
                          && span.address() < start + data.byteSize())
              .flatMapToLong(span -> LongStream.of(span.address(), span.address() + span.bytes()))
              .map(address -> Math.clamp(address - start, 0, data.byteSize()))
              .toArray();
      if (bounds.length > 0) {
        ways.put(way.name(), reply.attach(MemorySegment.ofArray(bounds)));
      }
    }
    return ways;
  }
}
