package assay.reference.format.part;

import java.lang.foreign.MemorySegment;

/** Codes whose places are evenly spaced, by line and within a line. All sizes are in bits. */
record Strided(int bits, long lineStride, long step) implements Storage {
  @Override
  public void read(MemorySegment data, long base, int line, int[] codes) {
    for (int i = 0; i < codes.length; i++) {
      codes[i] = Bits.get(data, base + placeOf(line, i), bits);
    }
  }

  @Override
  public void write(MemorySegment data, long base, int line, int[] codes) {
    if (step == bits) {
      Bits.setAll(data, base + placeOf(line, 0), bits, codes);
      return;
    }
    for (int i = 0; i < codes.length; i++) {
      Bits.set(data, base + placeOf(line, i), bits, codes[i]);
    }
  }

  @Override
  public void lay(int line, int[] codes, Sink sink) {
    for (int i = 0; i < codes.length; i++) {
      sink.put(i, placeOf(line, i), bits, codes[i]);
    }
  }

  private long placeOf(int line, int index) {
    return line * lineStride + index * step;
  }
}
