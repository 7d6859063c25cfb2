package assay.cli.serve;

import static java.nio.charset.StandardCharsets.UTF_8;

import assay.files.io.Json;
import assay.files.io.JsonText;
import assay.reference.BadInputException;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Messages on a pair of streams, which an interrupt leaves open. */
final class Channel {
  private static final int LONGEST_LINE = 1 << 16;
  private static final int CHUNK = 1 << 16;

  private final InputStream in;
  private final OutputStream out;

  Channel(InputStream in, OutputStream out) {
    this.in = new BufferedInputStream(in, CHUNK);
    this.out = new BufferedOutputStream(out, CHUNK);
  }

  /** Nothing, once the client has gone. */
  Optional<Request> receive() {
    try {
      String sizes = line();
      if (sizes.isEmpty()) {
        return Optional.empty();
      }
      var parts = new ArrayList<MemorySegment>();
      for (String size : sizes.split(" ", -1)) {
        if (!size.matches("1?\\d{1,9}")) {
          throw new BadInputException("serve is for the Python package, and this is no request");
        }
        byte[] part = new byte[Integer.parseInt(size)];
        for (int at = 0; at < part.length; at += CHUNK) {
          int count = Math.min(CHUNK, part.length - at);
          if (in.readNBytes(part, at, count) < count) {
            return Optional.empty();
          }
        }
        parts.add(MemorySegment.ofArray(part));
      }
      return Optional.of(new Request(Json.parse(parts.getFirst()), parts));
    } catch (IOException _) {
      return Optional.empty();
    }
  }

  private String line() throws IOException {
    var line = new StringBuilder();
    for (int c = in.read(); c >= 0 && c != '\n' && line.length() < LONGEST_LINE; c = in.read()) {
      line.append((char) c);
    }
    return line.toString();
  }

  void greet() {
    write("assay serve 1", List.of());
  }

  void send(Reply reply) {
    var parts = new ArrayList<>(reply.blobs());
    parts.addFirst(MemorySegment.ofArray(JsonText.compact(reply.fields()).getBytes(UTF_8)));
    write(parts.stream().map(part -> part.byteSize() + "").collect(Collectors.joining(" ")), parts);
  }

  private void write(String line, List<MemorySegment> parts) {
    try {
      out.write((line + "\n").getBytes(UTF_8));
      for (MemorySegment part : parts) {
        for (long at = 0; at < part.byteSize(); at += CHUNK) {
          long count = Math.min(CHUNK, part.byteSize() - at);
          out.write(part.asSlice(at, count).toArray(ValueLayout.JAVA_BYTE));
        }
      }
      out.flush();
    } catch (IOException _) {
      // The client has gone, which the next receive shows.
    }
  }
}
