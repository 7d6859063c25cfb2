package assay.cli.models;

import assay.cli.output.Json;
import assay.cli.output.Terminal;
import assay.cli.output.Text;
import assay.cli.report.Page;
import assay.cli.report.VerifyPage;
import assay.files.Entry;
import assay.golden.Verdict;
import assay.golden.Verification;
import assay.reference.Backend;
import assay.reference.Plan;
import assay.reference.Signature;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Prints a line for each product as it is judged, and collects the same as JSON and as a page. */
final class VerifyReport {
  private final Terminal terminal;
  private final boolean asJson;
  private final long seed;
  private final VerifyPage page;
  private final List<Json> products = new ArrayList<>();
  private final List<Json> skipped = new ArrayList<>();
  private final List<Json> unavailable = new ArrayList<>();
  private final List<Verdict> verdicts = new ArrayList<>();
  private final Set<String> notes = new LinkedHashSet<>();

  private String source = "";
  private String backend = "";
  private int entries;
  private int done;
  private int verdictsBefore;
  private int nameWidth;
  private int shapeWidth;
  private int formatWidth;

  VerifyReport(Terminal terminal, boolean asJson, long seed) {
    this.terminal = terminal;
    this.asJson = asJson;
    this.seed = seed;
    page = new VerifyPage(seed);
  }

  void unavailable(String name, String reason) {
    unavailable.add(new Json().put("backend", name).put("reason", reason));
    page.omit("backend " + name, reason);
    print("backend " + name + " is not available: " + reason);
  }

  void begin(String from, Backend on, List<Entry> all) {
    source = from;
    backend = on.name();
    entries = all.size();
    done = 0;
    verdictsBefore = verdicts.size();
    List<Signature> signatures =
        all.stream()
            .flatMap(
                e ->
                    e instanceof Entry.Matmul m
                        ? Stream.of(m.product().signature())
                        : Stream.empty())
            .toList();
    nameWidth = Text.width(all.stream().map(Entry::name));
    shapeWidth = Text.width(signatures.stream().map(Text::shape));
    formatWidth = Text.width(signatures.stream().map(Text::format));
    String device = backend + " (" + on.description() + ")";
    page.begin(source, device);
    print(source + " on " + device);
  }

  void starting(Entry entry) {
    terminal.progress(done++, entries, entry.name());
  }

  void brokenWeights(String name, Signature signature, String reason) {
    String kind = Text.shape(signature) + ", " + Text.format(signature);
    line(Text.label(Verdict.FAIL), name, kind);
    print(reason.indent(8).stripTrailing());
    page.add(new VerifyPage.Product(source, backend, name, kind, Verdict.FAIL, reason, List.of()));
    add(name, Verdict.FAIL, reason).putSignature(signature).put("runs", List.of());
  }

  void product(Entry.Matmul matmul, Signature signature, List<Verification> runs) {
    String name = matmul.name();
    matmul
        .quantizesX()
        .ifPresent(x -> notes.add(x.how() + "; the products were checked with x as it is"));
    Verdict verdict = runs.stream().map(Verification::verdict).reduce(Verdict.PASS, Verdict::and);
    double share = runs.stream().mapToDouble(Verification::worstShare).max().orElse(0);
    String kernels =
        runs.stream()
            .flatMap(run -> Stream.ofNullable(run.plan()))
            .map(Plan::kernel)
            .distinct()
            .collect(Collectors.joining(", "));
    String rows =
        runs.stream().map(run -> "" + run.rows()).distinct().collect(Collectors.joining(","));
    boolean ran = runs.stream().anyMatch(run -> run.outputs() > 0);
    line(
        Text.label(verdict),
        name,
        String.join(
            "  ",
            Text.pad(Text.shape(signature), shapeWidth) + " M=" + rows,
            Text.pad(Text.format(signature), formatWidth),
            ran ? Text.share(share) : "no output",
            kernels));
    var reasons = new LinkedHashMap<String, StringJoiner>();
    for (Verification run : runs) {
      if (run.verdict() != Verdict.PASS) {
        reasons.computeIfAbsent(run.reason(), _ -> new StringJoiner(",")).add("" + run.rows());
      }
    }
    reasons.forEach((reason, ms) -> print(("M=" + ms + ": " + reason).indent(8).stripTrailing()));
    String reason =
        runs.stream().filter(run -> run.verdict() == verdict).findFirst().orElseThrow().reason();
    String kind = Text.shape(signature) + ", " + Text.format(signature);
    page.add(new VerifyPage.Product(source, backend, name, kind, verdict, reason, runs));
    add(name, verdict, reason)
        .putSignature(signature)
        .put("kernel", kernels)
        .put("share", ran ? share : null)
        .put("runs", runs.stream().map(VerifyReport::json).toList());
  }

  private static Json json(Verification run) {
    Plan plan = run.plan();
    return new Json()
        .put("M", run.rows())
        .put("verdict", run.verdict())
        .put("reason", run.reason())
        .put("kernel", plan == null ? null : plan.kernel())
        .put("contract", plan == null ? null : Json.of(plan.contract()))
        .put("share", run.outputs() > 0 ? run.worstShare() : null)
        .put("outputs", run.outputs())
        .put("probes", run.probes());
  }

  void conversion(Entry.Conversion conversion, ConversionCheck check) {
    line(
        Text.label(check.verdict()),
        conversion.name(),
        conversion.op() + " on the CPU: " + check.reason());
    page.add(
        new VerifyPage.Product(
            source,
            "cpu",
            conversion.name(),
            conversion.op() + " on the CPU",
            check.verdict(),
            check.reason(),
            List.of()));
    add(conversion.name(), check.verdict(), check.reason())
        .put("op", conversion.op())
        .put("backend", "cpu");
  }

  void unsupported(Entry.Unsupported entry) {
    line(Text.label(Verdict.UNSUPPORTED), entry.name(), entry.reason());
    page.add(
        new VerifyPage.Product(
            source, backend, entry.name(), "", Verdict.UNSUPPORTED, entry.reason(), List.of()));
    add(entry.name(), Verdict.UNSUPPORTED, entry.reason());
  }

  void skipped(Entry.Skipped entry) {
    line("skip", entry.name(), entry.reason());
    page.omit(entry.name(), entry.reason());
    skipped.add(
        new Json().put("source", source).put("name", entry.name()).put("reason", entry.reason()));
  }

  /** A model in which nothing could be checked must not look like one that passed. */
  void end() {
    if (verdicts.size() == verdictsBefore) {
      unsupported(new Entry.Unsupported("(all)", "there is no product with constant weights"));
    }
  }

  Verdict finish() {
    Verdict verdict = verdicts.stream().reduce(Verdict::and).orElse(Verdict.UNSUPPORTED);
    for (String note : notes) {
      print("note: " + note);
      page.omit("quantized activations", note);
    }
    int passed = Collections.frequency(verdicts, Verdict.PASS);
    int failed = Collections.frequency(verdicts, Verdict.FAIL);
    int notChecked = Collections.frequency(verdicts, Verdict.UNSUPPORTED);
    print(
        "%s: %s passed, %s failed, %s not checked, %s skipped"
            .formatted(Text.label(verdict), passed, failed, notChecked, skipped.size()));
    if (asJson) {
      terminal.print(
          new Json()
              .put("verdict", verdict)
              .put("seed", seed)
              .put("products", products)
              .put("skipped", skipped)
              .put("unavailable", unavailable)
              .put("notes", List.copyOf(notes)));
    }
    return verdict;
  }

  Page page(Verdict verdict) {
    return page.page(verdict);
  }

  private Json add(String name, Verdict verdict, String reason) {
    var json = new Json().put("source", source).put("name", name).put("backend", backend);
    products.add(json.put("verdict", verdict).put("reason", reason));
    verdicts.add(verdict);
    return json;
  }

  private void line(String label, String name, String rest) {
    print(("  " + label + "  " + Text.pad(name, nameWidth) + "  " + rest).stripTrailing());
  }

  private void print(String text) {
    if (!asJson) {
      terminal.print(text);
    }
  }
}
