package assay.harness;

import assay.files.Claim;
import java.util.List;

/** An implementation under test. */
public interface Target extends AutoCloseable {
  String name();

  Claim claim();

  Traits traits();

  Runner open();

  default Hints hints() {
    return Hints.NONE;
  }

  /** The cases that a pass needs, beside those that the claim calls for. */
  default List<Example> examples() {
    return List.of();
  }

  default CodeMap code() {
    return CodeMap.OPAQUE;
  }

  @Override
  default void close() {}
}
