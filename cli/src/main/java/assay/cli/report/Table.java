package assay.cli.report;

import static assay.cli.report.Html.Attribute.DATA_LABEL;
import static assay.cli.report.Html.Tag.DIV;
import static assay.cli.report.Html.Tag.TABLE;
import static assay.cli.report.Html.Tag.TBODY;
import static assay.cli.report.Html.Tag.TD;
import static assay.cli.report.Html.Tag.TH;
import static assay.cli.report.Html.Tag.THEAD;
import static assay.cli.report.Html.Tag.TR;
import static assay.cli.report.Html.all;
import static assay.cli.report.Html.text;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** A table with a row for each item. On a narrow screen each row becomes a card. */
final class Table<T> {
  private static final int MAX_ROWS = 2000;

  private record Column<T>(String title, String style, Function<T, Html> cell) {}

  private final List<Column<T>> columns = new ArrayList<>();

  Table<T> column(String title, Function<T, Html> cell) {
    columns.add(new Column<>(title, "", cell));
    return this;
  }

  /** A column that names the row, and takes the room that is left. */
  Table<T> heading(String title, Function<T, Html> cell) {
    columns.add(new Column<>(title, "wide", cell));
    return this;
  }

  Table<T> figure(String title, Function<T, String> cell) {
    columns.add(new Column<>(title, "num", item -> text(cell.apply(item))));
    return this;
  }

  /** Shows the first {@code shown} items, folds the next away, and counts the rest. */
  Html of(List<T> items, int shown) {
    if (items.size() <= shown) {
      return table(items);
    }
    int kept = Math.min(items.size(), MAX_ROWS);
    return all(
        table(items.subList(0, shown)),
        Parts.folded(Wording.count(kept - shown, "more row"), table(items.subList(shown, kept))),
        kept == items.size()
            ? Html.NOTHING
            : Parts.note(Wording.count(items.size() - kept, "further row") + " left out."));
  }

  private Html table(List<T> items) {
    if (items.isEmpty()) {
      return Html.NOTHING;
    }
    Html titles = all(columns.stream().map(column -> TH.of(column.title).as(column.style)));
    return DIV.of(TABLE.of(THEAD.of(TR.of(titles)), TBODY.of(all(items.stream().map(this::row)))))
        .as("scroll");
  }

  private Html row(T item) {
    return TR.of(
        all(
            columns.stream()
                .map(
                    each ->
                        TD.of(each.cell.apply(item)).as(each.style).with(DATA_LABEL, each.title))));
  }
}
