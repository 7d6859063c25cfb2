package assay.runtime;

import assay.reference.BadInputException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The arguments of a C function, placed as the System V convention for x86-64 has it. */
public final class CallFrame {
  private static final int INTEGER_REGISTERS = 6;
  private static final int FLOAT_REGISTERS = 8;
  private static final int STACK_WORDS = 512;
  private static final int LARGEST_IN_REGISTERS = 16;

  private final LongBuffer integers = LongBuffer.allocate(INTEGER_REGISTERS);
  private final LongBuffer floats = LongBuffer.allocate(FLOAT_REGISTERS);
  private final LongBuffer stack = LongBuffer.allocate(STACK_WORDS);

  public static CallFrame of(long... words) {
    var frame = new CallFrame();
    for (long word : words) {
      (frame.integers.hasRemaining() ? frame.integers : frame.stack).put(word);
    }
    return frame;
  }

  /**
   * Adds a scalar, or a struct by value.
   *
   * @param hasInteger whether each eight of its bytes hold anything but floats
   */
  public void add(byte[] value, IntPredicate hasInteger) {
    int count = Math.ceilDiv(value.length, Long.BYTES);
    LongBuffer words =
        ByteBuffer.wrap(Arrays.copyOf(value, count * Long.BYTES))
            .order(ByteOrder.LITTLE_ENDIAN)
            .asLongBuffer();
    long integerWords = IntStream.range(0, count).filter(hasInteger).count();
    boolean inRegisters =
        value.length <= LARGEST_IN_REGISTERS
            && integerWords <= integers.remaining()
            && count - integerWords <= floats.remaining();
    if (!inRegisters && count > stack.remaining()) {
      throw new BadInputException(
          "the arguments pass the limit of " + STACK_WORDS * Long.BYTES + " bytes");
    }
    for (int i = 0; i < count; i++) {
      (!inRegisters ? stack : hasInteger.test(i) ? integers : floats).put(words.get(i));
    }
  }

  /** The registers, and then as much of the stack as is used. */
  long[] words() {
    return Stream.of(
            integers.array(), floats.array(), Arrays.copyOf(stack.array(), stack.position()))
        .flatMapToLong(Arrays::stream)
        .toArray();
  }
}
