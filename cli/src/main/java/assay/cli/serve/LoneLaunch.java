package assay.cli.serve;

import assay.harness.LaunchRules;
import assay.reference.CannotCheckException;
import assay.reference.device.Finding;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;

/** A launch that is no part of a case, so that nothing is known of what it should cost. */
final class LoneLaunch {
  /** About a second's worth, which most launches end in, and which tells what the others need. */
  private static final long FIRST_STEPS = 10_000_000;

  private static final int LEAST_BLOCKS_AT_THE_LIMIT = 16;

  private LoneLaunch() {}

  static Reply answer(Request request, Simulators simulators) {
    Simulators.Loaded loaded = simulators.kernel(request);
    long limit = request.json().require("steps").toLong();
    long usual = Math.min(limit, RunOptions.DEFAULT.stepBudget());
    RunOptions whole =
        RunOptions.DEFAULT.withStepBudget(Math.max(usual, limit / LEAST_BLOCKS_AT_THE_LIMIT));
    LaunchRequest.Ran ran =
        LaunchRequest.run(
            request, loaded, _ -> whole.withLaunchBudget(Math.min(limit, FIRST_STEPS)));
    RunReport report = ran.report();
    if (report.outOfSteps() && report.findings().isEmpty()) {
      double share = (double) Math.max(report.blocks(), 1) / (double) ran.launch().grid().count();
      double steps = (double) report.total().executions() / share;
      if (steps > (double) limit) {
        throw new CannotCheckException(
            "%s would take about %.3g warp instructions, and the limit is %.3g; test a smaller shape, or raise steps="
                .formatted(loaded.kernel().name(), steps, (double) limit));
      }
      ran = LaunchRequest.run(request, loaded, _ -> whole);
    }
    if (ran.report().outOfSteps()
        && LaunchRules.cause(ran.report()).orElseThrow().kind() == Finding.Kind.ENDLESS_LOOP) {
      throw new CannotCheckException(
          "a program of %s had not ended after %s warp instructions, and may never end; test a smaller shape, or raise steps="
              .formatted(loaded.kernel().name(), whole.stepBudget()));
    }
    return ran.reply();
  }
}
