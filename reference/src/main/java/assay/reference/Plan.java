package assay.reference;

/** The kernel that a call gets, why, and the precision that this kernel promises. */
public record Plan(String kernel, String reason, Contract contract) {}
