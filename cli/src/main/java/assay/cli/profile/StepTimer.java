package assay.cli.profile;

import assay.cuda.Profiler;
import assay.reference.Backend;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Signature;
import assay.reference.Tensor;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.function.BiFunction;

/** Checks one product of each kind in a step, and then times them all in turn. */
final class StepTimer {
  private final List<Product> products;
  private final List<Input> inputs;
  private final List<Kind> kinds;

  /** The first of the products that have one format and shape, and how many do. */
  private record Kind(Product product, Input input, int count) {}

  StepTimer(List<Product> products, List<Input> inputs) {
    this.products = products;
    this.inputs = inputs;
    var bySignature = new LinkedHashMap<Signature, Kind>();
    for (int i = 0; i < products.size(); i++) {
      bySignature.merge(
          products.get(i).signature(),
          new Kind(products.get(i), inputs.get(i), 1),
          (first, _) -> new Kind(first.product, first.input, first.count + 1));
    }
    kinds = List.copyOf(bySignature.values());
  }

  StepResult measure(ProfileTimer timer) {
    var kernels = new TreeMap<String, Integer>();
    boolean checked = true;
    for (Kind kind : kinds) {
      checked &= timer.check(kind.product, kind.input);
      kernels.merge(timer.plan(kind.product, kind.input).kernel(), kind.count, Integer::sum);
    }
    Profiler profiler = timer.profiler();
    OptionalDouble none = OptionalDouble.empty();
    OptionalDouble floor = profiler == null ? none : sum(profiler::readFloor);
    return new StepResult(
        inputs.getFirst().rows(),
        kernels,
        time(timer),
        checked,
        profiler != null && (profiler.estimates() || floor.isEmpty()),
        floor,
        profiler == null ? none : profiler.oneRead(products, inputs),
        profiler == null ? none : sum(profiler::cublas),
        none);
  }

  /** For a backend with other settings. */
  double checkAndTime(ProfileTimer timer) {
    kinds.forEach(kind -> timer.check(kind.product, kind.input));
    return time(timer);
  }

  /** Whether some dense weights get a transposed copy for the GEMV. */
  boolean prepacks(ProfileTimer timer) {
    return timer.profiler() != null
        && kinds.stream()
            .filter(kind -> !kind.product.weights().format().isQuantized())
            .map(kind -> timer.plan(kind.product, kind.input))
            .map(Plan::reason)
            .anyMatch(reason -> reason.contains("prepacked"));
  }

  private double time(ProfileTimer timer) {
    Profiler profiler = timer.profiler();
    if (profiler == null) {
      return timeOnHost(timer.backend());
    }
    // Products of one kind get the same estimate.
    return profiler.estimates()
        ? sum((p, input) -> OptionalDouble.of(profiler.time(p, List.of(input)).getFirst()))
            .orElseThrow()
        : profiler.timeInTurn(products, inputs);
  }

  private double timeOnHost(Backend backend) {
    var prepared = new IdentityHashMap<Product, PreparedProduct>();
    try {
      var calls = new ArrayList<Runnable>();
      for (int i = 0; i < products.size(); i++) {
        PreparedProduct product = prepared.computeIfAbsent(products.get(i), backend::prepare);
        Input input = inputs.get(i);
        Tensor y = product.multiply(input);
        calls.add(() -> product.multiply(input, y));
      }
      return ProfileTimer.timeOnHost(() -> calls.forEach(Runnable::run));
    } finally {
      prepared.values().forEach(PreparedProduct::close);
    }
  }

  /** Empty if any kind has no figure. */
  private OptionalDouble sum(BiFunction<Product, Input, OptionalDouble> time) {
    double sum = 0;
    for (Kind kind : kinds) {
      OptionalDouble one = time.apply(kind.product, kind.input);
      if (one.isEmpty()) {
        return one;
      }
      sum += kind.count * one.getAsDouble();
    }
    return OptionalDouble.of(sum);
  }
}
