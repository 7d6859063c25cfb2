package assay.reference.format.part;

/**
 * One kind of number in a matrix, as lines of codes. A line belongs to one output, and runs along
 * K; but where a format's groups run along N, it belongs to one k. Lines may overlap in storage,
 * where outputs share a number.
 *
 * @param lines how many there are in a matrix
 * @param count how many codes of a line are in use
 * @param padding how many more a line has, which may hold anything
 * @param span how many neighbours along the line share each of its numbers
 */
public record Field(
    Role role, Encoding encoding, int lines, int count, int padding, int span, Storage storage) {

  /** A field with a number for every {@code span} of a line's {@code length} weights. */
  public static Field of(
      Role role, Encoding encoding, int lines, int length, int span, Storage storage) {
    return new Field(
        role, encoding, lines, Math.ceilDiv(length, span * encoding.width()), 0, span, storage);
  }

  /** The same, with each line a stream of its own. */
  public static Field inRows(Role role, Encoding encoding, int lines, int length, int span) {
    Storage storage =
        Storage.inRows(encoding.bits(), Math.ceilDiv(length, span * encoding.width()));
    return of(role, encoding, lines, length, span, storage);
  }

  /** The same, with the lines side by side. */
  public static Field inColumns(Role role, Encoding encoding, int lines, int length, int span) {
    return of(role, encoding, lines, length, span, Storage.inColumns(encoding.bits(), lines));
  }

  /** A zero point that every weight has, and that is not stored. */
  public static Field fixedZeroPoint(int value, int lines, int length) {
    return of(
        Role.ZERO_POINT, Encoding.Integers.constant(value), lines, length, length, Storage.NONE);
  }

  /** The same field in rows of {@code places} codes. */
  public Field paddedTo(long places) {
    return new Field(
        role,
        encoding,
        lines,
        count,
        (int) (places - count),
        span,
        Storage.inRows(encoding.bits(), places));
  }

  /** Room for the codes of one line. */
  public int[] newLine() {
    return new int[count + padding];
  }
}
