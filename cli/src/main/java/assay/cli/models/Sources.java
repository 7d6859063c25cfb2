package assay.cli.models;

import assay.files.Entry;
import assay.files.Model;
import assay.files.search.ModelSearch;
import assay.reference.CannotCheckException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Every model at some paths, open until this is closed. */
final class Sources implements AutoCloseable {
  record Source(String name, List<Entry> entries, boolean isCase) {}

  private final List<Model> models = new ArrayList<>();
  private final List<Source> sources = new ArrayList<>();

  Sources(List<Path> paths) {
    try {
      for (Path path : paths) {
        List<Path> files = ModelSearch.in(path);
        boolean alone = paths.size() == 1 && files.size() == 1;
        List<Source> found = files.stream().map(file -> open(file, alone)).toList();
        // A folder's tokenizer or table of embeddings leaves nothing unchecked.
        List<Source> withProducts = found.stream().filter(each -> !each.entries.isEmpty()).toList();
        sources.addAll(withProducts.isEmpty() ? found : withProducts);
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** A model that cannot be checked does not keep the others from it. */
  private Source open(Path path, boolean alone) {
    try {
      Model model = Model.open(path);
      models.add(model);
      return new Source(path.toString(), model.entries(), model.isCase());
    } catch (CannotCheckException e) {
      if (alone) {
        throw e;
      }
      var all = new Entry.Unsupported("(all)", String.valueOf(e.getMessage()));
      return new Source(path.toString(), List.of(all), false);
    }
  }

  List<Source> all() {
    return sources;
  }

  @Override
  public void close() {
    models.forEach(Model::close);
  }
}
