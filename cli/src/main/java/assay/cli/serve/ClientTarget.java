package assay.cli.serve;

import assay.files.Claim;
import assay.harness.Allowance;
import assay.harness.Hints;
import assay.harness.Job;
import assay.harness.LaunchRules;
import assay.harness.Outcome;
import assay.harness.Referee;
import assay.harness.Runner;
import assay.harness.Target;
import assay.harness.Traits;
import java.util.BitSet;
import java.util.List;

/** A function of the client's. */
final class ClientTarget implements Target {
  private static final Traits TRAITS = new Traits(Traits.Pledge.EVERY_CASE, 1, false, true, false);

  final SourceLines lines = new SourceLines();

  private final Server server;
  private final String name;
  private final Claim claim;
  private final List<Long> numbers;
  private boolean closed;

  /** {@code numbers} are those in its code. */
  ClientTarget(Server server, String name, Claim claim, List<Long> numbers) {
    this.server = server;
    this.name = name;
    this.claim = claim;
    this.numbers = numbers;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Claim claim() {
    return claim;
  }

  @Override
  public Traits traits() {
    return TRAITS;
  }

  @Override
  public Hints hints() {
    return new Hints() {
      @Override
      public List<Long> landmarks() {
        return numbers;
      }
    };
  }

  @Override
  public Runner open() {
    return this::run;
  }

  /** A case that the search has given up on still has the channel until its call has ended. */
  private synchronized Outcome run(Job job, Referee referee, Allowance allowance) {
    Outcome.Result result = closed ? Outcome.Cause.TOO_SLOW.result() : Outcome.Passed.WHOLE;
    long work = 0;
    var paths = new BitSet();
    for (int i = 0; i < job.calls().size() && result instanceof Outcome.Passed; i++) {
      var call = new ClientCall(server, new LaunchRules(job, allowance), referee, i, lines);
      result = call.make();
      work += call.work;
      paths.or(call.paths);
    }
    return new Outcome(result, work, paths);
  }

  @Override
  public synchronized void close() {
    closed = true;
  }
}
