package assay.files.internal.npy;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import assay.files.io.Limits;
import assay.files.io.Mapped;
import assay.files.io.OutputFile;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.support.Text;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** NumPy's file for one array: versions 1 to 3, either byte order, C or Fortran order. */
public final class Npy {
  private static final String MAGIC = "\u0093NUMPY";
  private static final int MAX_HEADER_BYTES = 1 << 16;
  private static final int ALIGNMENT = 64;

  private Npy() {}

  /** Writes a file whole or not at all. NumPy has no bf16, so that is widened to f32. */
  public static void write(Path file, Tensor tensor) {
    Tensor stored = tensor.dtype() == DType.BF16 ? tensor.convert(FloatType.F32) : tensor;
    OutputFile.write(
        file,
        out -> {
          out.write(header(stored));
          Mapped.copy(stored.data(), out);
        });
  }

  public static boolean matches(MemorySegment file) {
    return Mapped.hasAt(file, 0, MAGIC);
  }

  private static byte[] header(Tensor tensor) {
    String code =
        code(tensor.dtype()).orElseThrow(() -> new BadInputException(".npy cannot hold " + tensor));
    String sizes = tensor.shape().toString().replaceAll("[\\[\\]]", "");
    String text =
        "{'descr': '%s%s', 'fortran_order': False, 'shape': (%s%s), }"
            .formatted(
                tensor.dtype().bits() == Byte.SIZE ? "|" : "<",
                code,
                sizes,
                tensor.shape().rank() == 1 ? "," : "");
    int before = MAGIC.length() + 4;
    text += " ".repeat(Math.floorMod(-(before + text.length() + 1), ALIGNMENT)) + "\n";
    return (MAGIC + "\1\0" + (char) (text.length() & 0xff) + (char) (text.length() >> 8) + text)
        .getBytes(StandardCharsets.ISO_8859_1);
  }

  private static Optional<String> code(DType dtype) {
    if (dtype == DType.BF16 || dtype.bits() < Byte.SIZE) {
      return Optional.empty();
    }
    return Optional.of(dtype.toString().substring(0, 1) + dtype.bits() / Byte.SIZE);
  }

  public static Tensor parse(MemorySegment file) {
    if (!matches(file)) {
      throw new BadInputException("is not a .npy file");
    }
    MemorySegment start = Mapped.slice(file, MAGIC.length(), 6, "the header");
    int version = start.get(JAVA_BYTE, 0) & 0xff;
    if (version < 1 || version > 3) {
      throw new CannotCheckException(".npy version " + version + " is not supported");
    }
    long length =
        version == 1
            ? Short.toUnsignedLong(start.get(JAVA_SHORT_UNALIGNED, 2))
            : Integer.toUnsignedLong(start.get(JAVA_INT_UNALIGNED, 2));
    if (length > MAX_HEADER_BYTES) {
      throw new BadInputException(
          "the header is " + length + " bytes long; the limit is " + MAX_HEADER_BYTES);
    }
    long offset = MAGIC.length() + (version == 1 ? 4L : 6L);
    String header = Mapped.utf8(Mapped.slice(file, offset, length, "the header"));
    String descr = field(header, "descr", "['\"]([^'\"]*)['\"]");
    DType dtype = dtype(descr);
    long[] sizes = sizes(field(header, "shape", "\\(([^)]*)\\)"));
    int rank = sizes.length;
    Shape shape = Shape.of(sizes);
    MemorySegment data =
        Mapped.slice(file, offset + length, dtype.bytes(shape.count()), dtype + " " + shape);
    Tensor tensor = new Tensor(dtype, shape, data);
    if (descr.startsWith(">")) {
      tensor = swapBytes(tensor);
    }
    if (field(header, "fortran_order", "(True|False)").equals("False")
        || rank < 2
        || shape.count() == 0) {
      return tensor;
    }
    int[] reversed = IntStream.range(0, rank).map(axis -> rank - 1 - axis).toArray();
    return tensor
        .reshape(Shape.of(Arrays.stream(reversed).mapToLong(axis -> sizes[axis]).toArray()))
        .permute(reversed);
  }

  private static String field(String header, String key, String value) {
    Matcher matcher = Pattern.compile("['\"]" + key + "['\"]\\s*+:\\s*+" + value).matcher(header);
    if (!matcher.find()) {
      throw new BadInputException("the header has no plain '" + key + "'");
    }
    return matcher.group(1);
  }

  private static DType dtype(String descr) {
    String code = descr.replaceFirst("^[<>|=]", "");
    for (DType dtype : DType.values()) {
      if (code(dtype).filter(code::equals).isPresent()) {
        return dtype;
      }
    }
    throw new BadInputException(
        "unknown type "
            + Text.quote(descr)
            + (code.equals("V2")
                ? "; if it is bfloat16, save it as float32 or in safetensors"
                : ""));
  }

  private static long[] sizes(String tuple) {
    // Python 2 wrote an L after each size.
    List<String> sizes =
        Pattern.compile("[\\s,L]+").splitAsStream(tuple).filter(s -> !s.isEmpty()).toList();
    if (sizes.size() > Limits.MAX_RANK
        || !sizes.stream().allMatch(size -> size.matches("\\d{1,18}"))) {
      throw new BadInputException("the shape " + Text.quote(tuple) + " is not valid");
    }
    return sizes.stream().mapToLong(Long::parseLong).toArray();
  }

  private static Tensor swapBytes(Tensor tensor) {
    Tensor swapped = Tensor.zeros(tensor.dtype(), tensor.shape());
    for (long i = 0; i < tensor.count(); i++) {
      swapped.setBits(
          i, Long.reverseBytes(tensor.getBits(i)) >>> (Long.SIZE - tensor.dtype().bits()));
    }
    return swapped;
  }
}
