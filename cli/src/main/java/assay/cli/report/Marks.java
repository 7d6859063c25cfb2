package assay.cli.report;

import assay.reference.device.CodeLine;
import assay.reference.device.Finding;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.ObjIntConsumer;
import java.util.stream.Stream;

/** Carries what is known of instructions over to their lines of PTX and of source. */
final class Marks {
  private final CodeBook book;
  private final Map<Document, Listing> listings = new LinkedHashMap<>();

  Marks(CodeBook book) {
    this.book = book;
  }

  void reached(CodeLine line) {
    mark(line, Listing::reached);
  }

  void missed(CodeLine line) {
    mark(line, Listing::missed);
  }

  void fault(Finding.Site site) {
    mark(site.line(), (listing, number) -> listing.fault(number, site.action()));
  }

  /** Sources first. */
  Stream<Listing> listings() {
    return listings.values().stream()
        .sorted(Comparator.comparing(each -> !each.document.isSource()));
  }

  private void mark(CodeLine line, ObjIntConsumer<Listing> change) {
    book.source(line).ifPresent(file -> change.accept(listing(file), line.sourceLine()));
    book.ptx(line).ifPresent(file -> change.accept(listing(file), line.ptxLine()));
  }

  private Listing listing(Document document) {
    return listings.computeIfAbsent(document, Listing::new);
  }
}
