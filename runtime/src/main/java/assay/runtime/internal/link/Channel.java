package assay.runtime.internal.link;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/** The connection to one process. {@code channel.c} is the other end. */
@SuppressWarnings("EnumOrdinal")
public final class Channel {
  /** The process has ended, or closed its end. */
  public static final class Closed extends RuntimeException {
    private static final long serialVersionUID = 1;

    Closed() {
      super(null, null, false, false);
    }
  }

  private enum Message {
    CALL,
    POST,
    ANSWER
  }

  private enum Order {
    RETURN,
    READ,
    WRITE,
    INVOKE
  }

  private static final int WORDS = 24;
  private static final int FRAMES = 16;
  private static final int NAME_BYTES = 72;
  private static final int ORDER_WORDS = 7;
  private static final int BUFFER_BYTES = 1 << 16;

  private final SocketChannel socket;
  private final ByteBuffer in = buffer().flip();
  private final ByteBuffer out = buffer();

  Channel(SocketChannel socket) {
    this.socket = socket;
  }

  public Request next() {
    return request(word());
  }

  public void reply(long result) {
    order(Order.RETURN, result);
    flush();
  }

  void read(long address, MemorySegment target) {
    order(Order.READ, address, target.byteSize());
    receive(target);
  }

  /** Reads many small things at the cost of one. */
  void read(long[] addresses, List<byte[]> targets) {
    int batch = BUFFER_BYTES / 1024;
    for (int first = 0; first < targets.size(); first += batch) {
      int end = Math.min(first + batch, targets.size());
      for (int i = first; i < end; i++) {
        order(Order.READ, addresses[i], targets.get(i).length);
      }
      targets.subList(first, end).forEach(target -> receive(MemorySegment.ofArray(target)));
    }
  }

  void write(long address, MemorySegment source) {
    order(Order.WRITE, address, source.byteSize());
    for (long done = 0; done < source.byteSize(); ) {
      if (!out.hasRemaining()) {
        flush();
      }
      int part = (int) Math.min(out.remaining(), source.byteSize() - done);
      MemorySegment.copy(source, done, MemorySegment.ofBuffer(out), 0, part);
      out.position(out.position() + part);
      done += part;
    }
  }

  /** Calls a function in the process. What that asks of CUDA meanwhile goes to {@code nested}. */
  long invoke(long function, long[] arguments, Consumer<Request> nested) {
    order(
        Order.INVOKE,
        LongStream.concat(LongStream.of(function), LongStream.of(arguments)).toArray());
    for (long kind = word(); kind != Message.ANSWER.ordinal(); kind = word()) {
      nested.accept(request(kind));
    }
    return word();
  }

  private Request request(long kind) {
    int version = (int) word();
    long thread = word();
    long[] words = new long[WORDS];
    long[] frames = new long[FRAMES];
    byte[] name = new byte[NAME_BYTES + 1];
    receive(MemorySegment.ofArray(words));
    receive(MemorySegment.ofArray(frames));
    receive(MemorySegment.ofArray(name).asSlice(0, NAME_BYTES));
    boolean posted = kind == Message.POST.ordinal();
    return new Request(
        MemorySegment.ofArray(name).getString(0), posted, version, thread, words, frames);
  }

  private long word() {
    long[] word = new long[1];
    receive(MemorySegment.ofArray(word));
    return word[0];
  }

  private void order(Order order, long... words) {
    if (out.remaining() < (1 + ORDER_WORDS) * Long.BYTES) {
      flush();
    }
    out.putLong(order.ordinal());
    for (long word : Arrays.copyOf(words, ORDER_WORDS)) {
      out.putLong(word);
    }
  }

  private void receive(MemorySegment target) {
    for (long done = 0; done < target.byteSize(); ) {
      if (!in.hasRemaining()) {
        refill();
      }
      int part = (int) Math.min(in.remaining(), target.byteSize() - done);
      MemorySegment.copy(MemorySegment.ofBuffer(in), 0, target, done, part);
      in.position(in.position() + part);
      done += part;
    }
  }

  private void refill() {
    flush();
    try {
      if (socket.read(in.clear()) < 0) {
        throw new Closed();
      }
    } catch (IOException _) {
      throw new Closed();
    } finally {
      in.flip();
    }
  }

  private void flush() {
    try {
      for (out.flip(); out.hasRemaining(); ) {
        socket.write(out);
      }
    } catch (IOException _) {
      throw new Closed();
    } finally {
      out.clear();
    }
  }

  private static ByteBuffer buffer() {
    return ByteBuffer.allocateDirect(BUFFER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
  }
}
