package assay.cli.output;

import assay.files.io.JsonText;
import assay.reference.ActivationPrecision;
import assay.reference.Contract;
import assay.reference.Signature;
import assay.reference.device.Finding;
import assay.reference.format.Format;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A JSON object for output. A number that is not finite is written as null. */
public final class Json implements JsonText.Fields {
  private final Map<String, @Nullable Object> fields = new LinkedHashMap<>();

  public static Json of(Finding finding) {
    Json json = new Json().put("kind", finding.kind().label()).put("message", finding.message());
    finding
        .memory()
        .ifPresent(memory -> json.put("buffer", memory.buffer()).put("offset", memory.offset()));
    return json.put("sites", finding.sites().stream().map(Json::of).toList());
  }

  private static Json of(Finding.Site site) {
    Json json =
        new Json()
            .put("action", site.action())
            .put("block", List.of(site.block().x(), site.block().y(), site.block().z()))
            .put("thread", List.of(site.thread().x(), site.thread().y(), site.thread().z()))
            .put("ptx_line", site.line().ptxLine());
    return site.line().sourceLine() == 0
        ? json
        : json.put("source_file", site.line().sourceFile())
            .put("source_line", site.line().sourceLine());
  }

  public static Json of(Contract contract) {
    var json = new Json();
    contract.toFields().forEach(json::put);
    ActivationPrecision x = contract.activations();
    return x.group() == ActivationPrecision.WHOLE_ROW
        ? json
        : json.put("activation_group", x.group());
  }

  /** To three decimals, which is more than any timing means. */
  public static double rounded(double value) {
    return Math.rint(value * 1000) / 1000;
  }

  /** Takes null, a number, a boolean, a Json or a list of those; anything else becomes text. */
  public Json put(String name, @Nullable Object value) {
    fields.put(name, value);
    return this;
  }

  /** The fields that describe a product. */
  public Json putSignature(Signature signature) {
    putFormat(signature.format());
    put("dtype", signature.type()).put("K", signature.k()).put("N", signature.n());
    return put("matrices", signature.matrices());
  }

  public Json putFormat(Format format) {
    put("format", format.id());
    format.options().forEach(this::put);
    return this;
  }

  @Override
  public Map<String, @Nullable Object> fields() {
    return fields;
  }

  @Override
  public String toString() {
    return JsonText.indented(this);
  }
}
