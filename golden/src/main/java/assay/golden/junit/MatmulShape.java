package assay.golden.junit;

/** The shape of {@code y[M,N] = x[M,K] · W[N,K]ᵀ}. */
public record MatmulShape(int m, int k, int n) {}
