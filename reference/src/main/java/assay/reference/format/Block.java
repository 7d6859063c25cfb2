package assay.reference.format;

import assay.reference.FloatType;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Encoding.Integers;
import assay.reference.format.part.Field;
import assay.reference.format.part.Role;
import java.util.List;
import java.util.stream.Stream;

/** The insides of a block of {@code values} weights in {@code bytes} bytes. */
record Block(int values, int bytes, List<Member> members) {
  /** A field, with a number for every {@code span} weights. */
  record Member(Role role, Encoding encoding, int span, BlockStorage storage) {}

  static Block of(int values, int bytes) {
    return new Block(values, bytes, List.of());
  }

  Block with(Role role, Encoding encoding, int span, Place place) {
    return with(role, encoding, span, new BlockStorage.Pieces(place, count(encoding, span)));
  }

  Block with(Role role, Encoding encoding, int span, BlockStorage.Coder coder) {
    var member =
        new Member(role, encoding, span, new BlockStorage(coder, count(encoding, span), bytes));
    return new Block(values, bytes, Stream.concat(members.stream(), Stream.of(member)).toList());
  }

  private int count(Encoding encoding, int span) {
    return values / (span * encoding.width());
  }

  /** One fp16 number for the whole block, at byte {@code start}. */
  Block half(Role role, int start) {
    return with(role, new Encoding.Floats(FloatType.F16), values, Place.stream(start, Short.SIZE));
  }

  Block codes(Encoding encoding, Place place) {
    return with(Role.CODE, encoding, 1, place);
  }

  Block codes(int bits, Place place) {
    return codes(Integers.unsigned(bits), place);
  }

  Block less(int zeroPoint) {
    return with(Role.ZERO_POINT, Integers.constant(zeroPoint), values, Place.NOWHERE);
  }

  /** How many weights share all their factors. */
  int group() {
    return members.stream().mapToInt(Member::span).filter(span -> span > 1).min().orElseThrow();
  }

  List<Field> fields(int n, int k) {
    return members.stream()
        .map(each -> Field.of(each.role, each.encoding, n, k, each.span, each.storage))
        .toList();
  }
}
