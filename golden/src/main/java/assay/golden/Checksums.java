package assay.golden;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import assay.reference.KernelFaultException;
import assay.reference.Tensor;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;

/**
 * Notices changes to the inputs that a backend can write to, with which the oracle would agree. A
 * model's weights are too large to copy.
 */
final class Checksums {
  private static final int CHUNK = 1 << 16;

  private record Part(String name, MemorySegment data, long checksum) {}

  private final List<Part> parts;

  Checksums(Map<String, Tensor> inputs) {
    parts =
        inputs.entrySet().stream()
            .filter(input -> !input.getValue().data().isReadOnly())
            .map(
                input -> {
                  MemorySegment data = input.getValue().data();
                  return new Part(input.getKey(), data, checksum(data));
                })
            .toList();
  }

  void requireUnchanged() {
    for (Part part : parts) {
      if (checksum(part.data) != part.checksum) {
        throw new KernelFaultException("the backend changed '" + part.name + "', an input");
      }
    }
  }

  private static long checksum(MemorySegment data) {
    var crc = new CRC32C();
    byte[] chunk = new byte[(int) Math.min(data.byteSize(), CHUNK)];
    for (long at = 0; at < data.byteSize(); at += CHUNK) {
      int length = (int) Math.min(CHUNK, data.byteSize() - at);
      MemorySegment.copy(data, JAVA_BYTE, at, chunk, 0, length);
      crc.update(chunk, 0, length);
    }
    return crc.getValue();
  }
}
