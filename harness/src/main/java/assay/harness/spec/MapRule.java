package assay.harness.spec;

import assay.files.formula.Formula;
import assay.files.formula.Variables;
import assay.files.io.Json;
import assay.reference.device.Argument;
import assay.reference.device.TensorMap;
import assay.reference.device.TensorMap.Element;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * A tensor map among kernel.json's {@code args}. Its lists go from the innermost axis out, as the
 * driver's do.
 *
 * @param strides in bytes, for all axes but the first
 */
public record MapRule(
    String buffer,
    Element element,
    List<Formula> sizes,
    List<Formula> strides,
    List<Formula> box,
    List<Formula> steps,
    int swizzleBytes,
    boolean fillsWithNan) {
  private static final List<String> KEYS =
      List.of("buffer", "dtype", "sizes", "strides", "box", "steps", "swizzle", "fill");

  private enum Fill {
    ZERO,
    NAN
  }

  static MapRule read(Json json) {
    json.allowOnly(KEYS);
    List<Formula> sizes =
        json.require("sizes").elements(TensorMap.MOST_AXES).stream().map(Formula::read).toList();
    int rank = sizes.size();
    if (rank == 0) {
      throw json.require("sizes").failure("needs one to five sizes");
    }
    return new MapRule(
        json.require("buffer").text().strip(),
        json.require("dtype").oneOf(Element.values()),
        sizes,
        rank == 1 && json.find("strides").isEmpty()
            ? List.of()
            : formulas(json.require("strides"), rank - 1),
        formulas(json.require("box"), rank),
        json.find("steps")
            .map(steps -> formulas(steps, rank))
            .orElse(Collections.nCopies(rank, Formula.parse("1"))),
        json.find("swizzle").map(Json::toInt).orElse(0),
        json.find("fill").map(fill -> fill.oneOf(Fill.values())).orElse(Fill.ZERO) == Fill.NAN);
  }

  private static List<Formula> formulas(Json json, int count) {
    List<Json> given = json.isArray() ? json.elements(TensorMap.MOST_AXES) : List.of(json);
    if (given.size() != count) {
      throw json.failure("has " + given.size() + " entries, but 'sizes' asks for " + count);
    }
    return given.stream().map(Formula::read).toList();
  }

  List<Formula> formulas() {
    return Stream.of(sizes, strides, box, steps).flatMap(List::stream).toList();
  }

  /** Throws {@link BadInputException} if the driver would refuse the map. */
  Argument argument(Argument pointer, Variables at) {
    long address = ByteBuffer.wrap(pointer.bytes()).order(ByteOrder.LITTLE_ENDIAN).getLong();
    var axes = new ArrayList<TensorMap.Axis>();
    for (int i = 0; i < sizes.size(); i++) {
      axes.add(
          new TensorMap.Axis(
              sizes.get(i).evaluate(at),
              i == 0 ? element.bytes() : strides.get(i - 1).evaluate(at),
              Math.clamp(box.get(i).evaluate(at), 0, Integer.MAX_VALUE),
              Math.clamp(steps.get(i).evaluate(at), 0, Integer.MAX_VALUE)));
    }
    return new TensorMap(element, address, axes, swizzleBytes, fillsWithNan).argument();
  }
}
