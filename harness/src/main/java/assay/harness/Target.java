package assay.harness;

import assay.files.Claim;

/** An implementation under test. */
public interface Target extends AutoCloseable {
  String name();

  Claim claim();

  Traits traits();

  Runner open();

  default Hints hints() {
    return Hints.NONE;
  }

  default CodeMap code() {
    return CodeMap.OPAQUE;
  }

  @Override
  default void close() {}
}
