package assay.cli.options;

import assay.reference.format.Format;
import java.util.Iterator;
import java.util.List;

/** What the shell offers for options whose type does not list its values. */
final class Candidates {
  private Candidates() {}

  /** Assay's own backends. */
  static final class Backends implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return List.of("cpu", "sim", "cuda").iterator();
    }
  }

  /** The families of formats. */
  static final class Formats implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Format.all().stream().map(Format::id).distinct().iterator();
    }
  }
}
