package assay.cli.report;

import static assay.cli.report.Html.Attribute.HEIGHT;
import static assay.cli.report.Html.Attribute.WIDTH;
import static assay.cli.report.Html.Tag.DIV;
import static assay.cli.report.Html.Tag.H2;
import static assay.cli.report.Html.Tag.SPAN;
import static assay.cli.report.Html.Tag.SVG;
import static assay.cli.report.Html.all;
import static assay.cli.report.Html.text;

import assay.golden.ShareHistogram;
import assay.golden.Verdict;
import assay.golden.Verification;
import assay.reference.Plan;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Each product's error as a share of its bound, and a histogram of all outputs' shares. */
public final class VerifyPage {
  private static final int PRODUCTS_SHOWN = 50;
  private static final int SOURCES_NAMED = 3;
  private static final int LONGEST_REASON = 1000;

  /**
   * One product on one backend.
   *
   * @param kind its shape and format; empty if it could not be read
   * @param runs none if it is not a matmul that was tried
   */
  public record Product(
      String source,
      String backend,
      String name,
      String kind,
      Verdict verdict,
      String reason,
      List<Verification> runs) {
    private boolean ran() {
      return runs.stream().anyMatch(run -> run.outputs() > 0);
    }

    private double share() {
      return ran() ? runs.stream().mapToDouble(Verification::worstShare).max().orElse(0) : -1;
    }

    private String each(Function<Verification, Stream<String>> part) {
      return runs.stream().flatMap(part).distinct().collect(Collectors.joining(", "));
    }
  }

  private record Omission(String name, String reason) {}

  private final long seed;
  private final List<Product> products = new ArrayList<>();
  private final List<Omission> omissions = new ArrayList<>();
  private final Set<String> sources = new LinkedHashSet<>();
  private final Set<String> backends = new LinkedHashSet<>();

  public VerifyPage(long seed) {
    this.seed = seed;
  }

  public void begin(String source, String backend) {
    sources.add(source);
    backends.add(backend);
  }

  public void add(Product product) {
    products.add(product);
  }

  /** For what was skipped, and so has no part in the verdict. */
  public void omit(String name, String reason) {
    omissions.add(new Omission(name, reason));
  }

  public Page page(Verdict verdict) {
    return new Page(
        "verify", verdict, headline(verdict), summary(), histogram(), table(), omitted());
  }

  private long count(Verdict verdict) {
    return products.stream().filter(product -> product.verdict == verdict).count();
  }

  private String headline(Verdict verdict) {
    String total = Wording.count(products.size(), "product");
    String part = Wording.number(count(verdict)) + " of " + total;
    return switch (verdict) {
      case PASS -> "Every output of " + total + " is within its bound";
      case FAIL -> part + " failed";
      case UNSUPPORTED ->
          count(Verdict.PASS) == 0 ? "Nothing could be checked" : part + " could not be checked";
    };
  }

  private Html summary() {
    String tally =
        "%s passed, %s failed, %s not checked"
            .formatted(
                Wording.number(count(Verdict.PASS)),
                Wording.number(count(Verdict.FAIL)),
                Wording.number(count(Verdict.UNSUPPORTED)));
    return Parts.facts(
        Parts.fact(
            "Source",
            sources.size() > SOURCES_NAMED
                ? text(Wording.count(sources.size(), "file"))
                : Parts.name(String.join(", ", sources))),
        Parts.fact("Backend", Wording.name(String.join("; ", backends))),
        Parts.fact("Products", tally),
        Parts.fact("Seed", Long.toString(seed)));
  }

  private Html histogram() {
    List<Long> counts =
        products.stream()
            .flatMap(product -> product.runs.stream())
            .map(Verification::shares)
            .reduce(ShareHistogram.EMPTY, ShareHistogram::plus)
            .counts();
    long outputs = counts.stream().mapToLong(Long::longValue).sum();
    if (outputs == 0) {
      return Parts.note("No output was held against a bound, so there is no histogram.");
    }
    var bars = new ArrayList<Bars.Bar>();
    for (int bin = 0; bin < counts.size(); bin++) {
      long count = counts.get(bin);
      boolean within = ShareHistogram.LIMITS.get(bin) <= 1;
      bars.add(
          new Bars.Bar(
              binName(bin), (double) count, Wording.number(count), within ? "pass" : "fail"));
    }
    int firstWrong = ShareHistogram.LIMITS.indexOf(1.0) + 1;
    long wrong = counts.stream().skip(firstWrong).mapToLong(Long::longValue).sum();
    return all(
        H2.of("Errors as a share of their bounds"),
        Parts.note(
            "An output's share is its error divided by its bound; above 1 it is wrong. The final "
                + "rounding alone can take nearly all of a bound. Counted here are "
                + Wording.count(outputs, "output")
                + " of ordinary inputs and of probes that failed: "
                + (wrong == 0 ? "none" : Wording.number(wrong))
                + " wrong."),
        Bars.of("Outputs by share of their bound", wrong == 0 ? bars.subList(0, firstWrong) : bars),
        counts.getLast() == 0
            ? Html.NOTHING
            : Parts.note(
                "An infinite share is a NaN or an Inf where a number is due, a number where one "
                    + "of those is due, or any error where the result must be exact."));
  }

  private static String binName(int bin) {
    double limit = ShareHistogram.LIMITS.get(bin);
    if (limit == 0 || Double.isInfinite(limit)) {
      return limit == 0 ? "exact" : "infinite";
    }
    String from = Wording.rounded(ShareHistogram.LIMITS.get(bin - 1));
    return limit == Double.MAX_VALUE ? "over " + from : from + " to " + Wording.rounded(limit);
  }

  private Html table() {
    List<Product> worstFirst =
        products.stream()
            .sorted(
                Comparator.comparing(Product::verdict)
                    .thenComparingDouble(Product::share)
                    .reversed())
            .toList();
    return all(
        H2.of("Products, worst first"),
        new Table<Product>()
            .heading("Product", this::describe)
            .column("Verdict", product -> Parts.badge(product.verdict))
            .column("Worst share", VerifyPage::gauge)
            .figure("M", product -> product.each(run -> Stream.of(Integer.toString(run.rows()))))
            .column("Kernel", product -> text(Wording.name(product.each(VerifyPage::kernel))))
            .of(worstFirst, PRODUCTS_SHOWN));
  }

  private static Stream<String> kernel(Verification run) {
    Plan plan = run.plan();
    return plan == null ? Stream.empty() : Stream.of(plan.kernel());
  }

  private Html describe(Product product) {
    String about =
        Stream.of(
                product.kind,
                sources.size() > 1 ? product.source : "",
                backends.size() > 1 ? "on " + product.backend : "")
            .filter(part -> !part.isEmpty())
            .collect(Collectors.joining(" · "));
    Stream<String> reasons =
        product.runs.isEmpty()
            ? Stream.of(product.reason)
            : product.runs.stream()
                .filter(run -> run.verdict() != Verdict.PASS)
                .map(run -> "M=" + run.rows() + ": " + run.reason());
    return all(
        Parts.name(product.name),
        DIV.of(Wording.name(about)).as("note"),
        all(
            reasons
                .distinct()
                .map(reason -> DIV.of(Wording.cut(reason, LONGEST_REASON)).as("reason"))));
  }

  /** A bar that is full at the bound. */
  private static Html gauge(Product product) {
    if (!product.ran()) {
      return text("no output");
    }
    double share = product.share();
    String figure = Double.isInfinite(share) ? "infinite" : Wording.rounded(share);
    if (figure.equals("1") && share != 1) {
      figure = share > 1 ? "just over 1" : "just under 1";
    }
    Html bar =
        SVG.of(Svg.box(0, 0, 1, 1).as("track"), Svg.box(0, 0, Math.min(share, 1), 1))
            .with(WIDTH, 72)
            .with(HEIGHT, 10)
            .as(share > 1 ? "fail" : product.verdict == Verdict.PASS ? "pass" : "unsupported");
    return SPAN.of(bar, text(figure)).as("gauge");
  }

  private Html omitted() {
    return omissions.isEmpty()
        ? Html.NOTHING
        : all(
            H2.of("Skipped"),
            new Table<Omission>()
                .heading("Name", omission -> Parts.name(omission.name))
                .heading("Reason", omission -> text(Wording.cut(omission.reason, LONGEST_REASON)))
                .of(omissions, 10));
  }
}
