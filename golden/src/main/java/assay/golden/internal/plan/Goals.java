package assay.golden.internal.plan;

import assay.files.Computes;
import assay.golden.internal.generate.Domain;
import assay.golden.internal.generate.ShapeSpace;
import assay.golden.internal.plan.Goal.Rank;
import assay.golden.internal.plan.Wish.Want;
import assay.reference.Contract;
import assay.reference.Sums;
import assay.reference.format.Format;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Lists the goals of a claim. docs/fuzzing.md has them as a table. */
final class Goals {
  /** A larger claim has each format in each type, and each family with each option. */
  private static final int MOST_COMBINATIONS = 512;

  /** A larger claim has each value of each of its keys at a decoder's shape. */
  private static final int MOST_IN_DECODERS = 8;

  private static final double CHEAP = 6e6;
  private static final int HIDDEN = 4096;
  private static final int FEED_FORWARD = 11_008;
  private static final int VOCABULARY = 50_257;

  /** Twice the K at which products of int8 codes can overflow 32 bits. */
  private static final int LONGEST_SUM = 1 << 18;

  private static final Want ONE_ROW = Want.about(1);
  private static final Want SHORT_K = Want.about(256);
  private static final Want SHORT_N = Want.about(16);
  private static final Wish DECODER = new Wish(ONE_ROW, Want.atLeast(HIDDEN), Want.atLeast(HIDDEN));

  private record Fit(Wish wish, List<ShapeSpace> spaces) {}

  private final Domain domain;
  private final List<Goal> goals = new ArrayList<>();
  private final Map<Fit, Fit> fits = new HashMap<>();

  private Goals(Domain domain) {
    this.domain = domain;
  }

  static List<Goal> of(Domain domain) {
    var all = new Goals(domain);
    all.addProducts();
    all.addSizes();
    all.addLargestSums();
    all.addDecoders();
    all.addExtras();
    return all.goals;
  }

  private void addProducts() {
    Function<Computes, List<String>> pairs =
        each ->
            List.of(
                new Computes(
                        each.format(),
                        each.types(),
                        false,
                        Computes.Batch.NONE,
                        Computes.AbsentExpert.NONE,
                        Contract.DEFAULT)
                    .toString(),
                each.format().id()
                    + (each.bias() ? " with" : " without")
                    + " a bias, batch "
                    + each.batch()
                    + (each.absent() == Computes.AbsentExpert.NONE
                        ? ""
                        : ", absent experts " + each.absent()));
    productsBy(domain.computes().size() <= MOST_COMBINATIONS ? Goals::combination : pairs)
        .forEach(
            (name, products) -> {
              int group = products.getFirst().format().group();
              int groups = Math.max(64, group == Format.WHOLE ? 0 : 3 * group);
              var wish = new Wish(Want.about(3), Want.atLeast(groups), Want.atLeast(8));
              add(_ -> name, Rank.PRODUCT, products, wish, CHEAP);
            });
  }

  private void addSizes() {
    Stream.of(
            new Wish(Want.SMALLEST, SHORT_K, SHORT_N),
            new Wish(ONE_ROW, Want.SMALLEST, SHORT_N),
            new Wish(ONE_ROW, SHORT_K, Want.SMALLEST),
            new Wish(Want.ragged(17), SHORT_K, SHORT_N),
            new Wish(ONE_ROW, Want.ragged(513), SHORT_N),
            new Wish(ONE_ROW, SHORT_K, Want.ragged(257)),
            new Wish(Want.atLeast(257), SHORT_K, SHORT_N),
            new Wish(ONE_ROW, Want.atLeast(16_384), SHORT_N),
            new Wish(ONE_ROW, Want.about(16), Want.atLeast(16_384)),
            new Wish(Want.atLeast(20), Want.atLeast(384), Want.atLeast(160)),
            new Wish(ONE_ROW, Want.atLeast(1024), Want.atLeast(1024)))
        .forEach(wish -> add(Rank.SIZE, wish, CHEAP));
  }

  /** An integer sum overflows first where K is long and all codes are extreme. */
  private void addLargestSums() {
    int before = goals.size();
    Want everyExtreme = Want.atLeast(8);
    // With narrower sums, the bound on such a row would let anything pass.
    Predicate<Computes> tells = each -> each.hasCodedX() && each.contract().sums() == Sums.F32;
    productsBy(each -> tells.test(each) ? List.of(each.format().id()) : List.of())
        .forEach(
            (format, products) -> {
              Function<Wish, String> name =
                  wish -> "the largest codes of " + format + " at " + wish;
              add(
                  name,
                  Rank.SIZE,
                  products,
                  new Wish(ONE_ROW, Want.atLeast(LONGEST_SUM), everyExtreme),
                  CHEAP);
              add(
                  name,
                  Rank.EXTRA,
                  products,
                  new Wish(Want.atLeast(17), Want.atLeast(16_384), everyExtreme),
                  CHEAP);
            });
    goals.subList(before, goals.size()).replaceAll(Goal::withSaturatedValues);
  }

  private void addDecoders() {
    add(Rank.DECODER, DECODER, Expeditions.UTMOST);
    // Only that shows that every output is written. Unless all shapes are huge, it has been met.
    var anyShape = new Wish(ONE_ROW, Want.about(1), Want.about(1));
    add(
        _ -> "a call with all its blocks",
        Rank.DECODER,
        domain.computes(),
        anyShape,
        Double.POSITIVE_INFINITY);
    add(Rank.DECODER, new Wish(Want.atLeast(8), DECODER.k(), DECODER.n()), 0);
    Want feedForward = Want.atLeast(FEED_FORWARD);
    add(Rank.MORE_DECODERS, new Wish(ONE_ROW, feedForward, DECODER.n()), 0);
    add(Rank.MORE_DECODERS, new Wish(ONE_ROW, DECODER.k(), feedForward), 0);
    add(Rank.MORE_DECODERS, new Wish(ONE_ROW, Want.atLeast(2048), Want.atLeast(32_000)), 0);
    productsBy(domain.computes().size() <= MOST_IN_DECODERS ? Goals::combination : Goals::traits)
        .forEach(
            (name, products) -> {
              if (products.size() < domain.computes().size()) {
                add(wish -> name + " at " + wish, Rank.MORE_DECODERS, products, DECODER, 0);
              }
            });
  }

  private void addExtras() {
    Want hidden = Want.atLeast(HIDDEN);
    Want largest = Want.atLeast(Integer.MAX_VALUE);
    add(Rank.EXTRA, new Wish(ONE_ROW, largest, SHORT_N), CHEAP);
    add(Rank.EXTRA, new Wish(Want.atLeast(64), largest, Want.about(1)), Expeditions.UTMOST / 4);
    add(Rank.EXTRA, new Wish(Want.ragged(17), Want.ragged(HIDDEN), Want.ragged(HIDDEN)), 0);
    add(
        Rank.EXTRA,
        new Wish(Want.atLeast(2), Want.about(1), Want.atLeast(VOCABULARY)),
        Expeditions.UTMOST);
    add(
        Rank.EXTRA,
        new Wish(ONE_ROW, Want.ragged(FEED_FORWARD), Want.ragged(HIDDEN)),
        Expeditions.UTMOST / 2);
    add(Rank.EXTRA, new Wish(ONE_ROW, Want.about(1), largest), 0);
    add(Rank.EXTRA, new Wish(Want.atLeast(64), hidden, hidden), 0);
  }

  private static List<String> combination(Computes computes) {
    return List.of(computes.toString());
  }

  private static List<String> traits(Computes computes) {
    return computes.options().entrySet().stream()
        .map(option -> option.getKey() + " " + option.getValue())
        .toList();
  }

  private Map<String, List<Computes>> productsBy(Function<Computes, List<String>> names) {
    var groups = new LinkedHashMap<String, List<Computes>>();
    for (Computes each : domain.computes()) {
      names
          .apply(each)
          .forEach(name -> groups.computeIfAbsent(name, _ -> new ArrayList<>()).add(each));
    }
    return groups;
  }

  private void add(Rank rank, Wish wish, double wholeUpTo) {
    add(Wish::toString, rank, domain.computes(), wish, wholeUpTo);
  }

  /** Asks for as much of the wish as the claim allows, of the products that allow it. */
  private void add(
      Function<Wish, String> name,
      Rank rank,
      List<Computes> products,
      Wish wish,
      double wholeUpTo) {
    Fit fit =
        fits.computeIfAbsent(
            new Fit(wish, products.stream().map(domain::space).distinct().toList()),
            asked -> {
              Wish allowed = wish.within(asked.spaces);
              return new Fit(allowed, asked.spaces.stream().filter(allowed::fits).toList());
            });
    List<Computes> able =
        products.stream().filter(each -> fit.spaces.contains(domain.space(each))).toList();
    goals.add(new Goal(name.apply(fit.wish), rank, able, fit.wish, wholeUpTo, false));
  }
}
