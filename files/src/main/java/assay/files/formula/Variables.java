package assay.files.formula;

import java.util.Map;

/** The values of everything that a {@link Formula} can name. */
public record Variables(long m, long k, long n, Map<String, Long> named) {}
