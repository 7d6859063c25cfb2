package assay.cuda.internal.plan;

import assay.reference.Plan;
import java.util.function.Supplier;

/** A route, and its plan, whose text only those who ask pay for. */
public record Choice(Route route, Supplier<Plan> plan) {}
