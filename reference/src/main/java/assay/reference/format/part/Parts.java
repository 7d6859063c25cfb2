package assay.reference.format.part;

import assay.reference.BadInputException;
import assay.reference.Tensor;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The tensors of some weights, by the names of their {@link Part}s. */
public record Parts(Map<String, Tensor> byName) {
  public static final Parts NONE = new Parts(Map.of());

  public Parts {
    byName = Collections.unmodifiableMap(new LinkedHashMap<>(byName));
  }

  /** The same with one more, unless that is null. */
  public Parts with(String name, @Nullable Tensor tensor) {
    var more = new LinkedHashMap<>(byName);
    if (tensor != null) {
      more.put(name, tensor);
    }
    return new Parts(more);
  }

  public @Nullable Tensor find(String name) {
    return byName.get(name);
  }

  public Tensor require(String name) {
    Tensor tensor = byName.get(name);
    if (tensor == null) {
      throw new BadInputException("tensor '" + name + "' is missing");
    }
    return tensor;
  }
}
