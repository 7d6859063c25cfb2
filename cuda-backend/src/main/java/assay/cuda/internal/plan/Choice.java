package assay.cuda.internal.plan;

import assay.reference.Plan;

/** A plan, and the route that carries it out. */
public record Choice(Route route, Plan plan) {}
