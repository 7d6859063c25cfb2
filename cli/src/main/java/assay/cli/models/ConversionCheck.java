package assay.cli.models;

import assay.golden.Verdict;
import assay.reference.Tensor;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.LongStream;

/** Compares a stored quantize or dequantize result with Assay's, bit for bit. */
record ConversionCheck(Verdict verdict, String reason) {
  static ConversionCheck of(Map<String, Tensor> computed, Map<String, Tensor> stored) {
    List<String> shared = computed.keySet().stream().filter(stored::containsKey).toList();
    if (shared.isEmpty()) {
      return new ConversionCheck(Verdict.UNSUPPORTED, "there is no stored result to compare with");
    }
    for (String name : shared) {
      Optional<String> difference =
          difference(
              Objects.requireNonNull(computed.get(name)), Objects.requireNonNull(stored.get(name)));
      if (difference.isPresent()) {
        return new ConversionCheck(Verdict.FAIL, name + difference.get());
      }
    }
    return new ConversionCheck(Verdict.PASS, "the same bits in " + String.join(", ", shared));
  }

  private static Optional<String> difference(Tensor ours, Tensor theirs) {
    if (!ours.shape().equals(theirs.shape())
        || ours.dtype().isFloat() != theirs.dtype().isFloat()) {
      return Optional.of(" is " + theirs + ", expected " + ours);
    }
    return LongStream.range(0, ours.count())
        .filter(i -> Double.compare(ours.getDouble(i), theirs.getDouble(i)) != 0)
        .mapToObj(
            i -> "[%s] is %s, expected %s".formatted(i, theirs.getDouble(i), ours.getDouble(i)))
        .findFirst();
  }
}
