package assay.cuda.internal.plan;

/** How one product's weights become records. */
public record Repacking(Fields fields, Alphabet alphabet, TermOrder order, RecordFormat format) {}
