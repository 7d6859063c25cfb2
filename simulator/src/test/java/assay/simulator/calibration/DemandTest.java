package assay.simulator.calibration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import assay.reference.device.DeviceLimits;
import assay.reference.device.Estimate.Limit;
import assay.simulator.calibration.StreamKernel.Kind;
import assay.simulator.calibration.Walk.Layout;
import assay.simulator.internal.time.Demand;
import assay.simulator.internal.time.DeviceFile;
import assay.simulator.internal.time.Parameter;
import assay.simulator.internal.time.TimeModel;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The counts that the model takes from kernels whose right counts are plain. */
class DemandTest {
  private static final int MIB = 1 << 20;
  private static final StreamKernel ONE = StreamKernel.of(Kind.LOAD, 16, 1);
  private static final StreamKernel FOUR = StreamKernel.of(Kind.LOAD, 16, 4);

  private static Demand demand(Trial trial) {
    return Fit.demand(trial, DeviceLimits.H100);
  }

  private static double dramWaits(Trial trial) {
    return demand(trial).waits().get(Parameter.DRAM_LATENCY);
  }

  private static Limit limit(Trial trial) {
    return new TimeModel(DeviceFile.find("h100")).estimate(demand(trial)).limit();
  }

  private static Trial edited(Trial trial, String from, String to) {
    assertThat(trial.ptx()).contains(from);
    return new Trial(
        "", trial.ptx().replace(from, to), trial.entry(), false, trial.operands(), trial.launch());
  }

  @ParameterizedTest
  @CsvSource({"BLOCK, 1", "WARP, 1", "GRID, 1", "LANE, 1", "BLOCK, 4"})
  void eachByteComesFromDramOnce(Layout layout, int passes) {
    Demand.Traffic traffic =
        demand(Walk.of(FOUR, layout, 512, 4, 2).withPasses(passes).trial()).traffic();
    assertThat(traffic.coldBytes()).isEqualTo(8 * MIB);
    assertThat(32 * traffic.readSectors() / passes).isCloseTo(8 * MIB, within(0.2 * MIB));
  }

  @Test
  void loadsThatStartTogetherAreOneWait() {
    assertThat(dramWaits(Walk.of(ONE, Layout.WARP, 132, 4, 8).trial())).isCloseTo(8, within(0.01));
    assertThat(dramWaits(Walk.of(FOUR, Layout.WARP, 132, 4, 2).trial())).isCloseTo(2, within(0.01));
  }

  @Test
  void aLongKernelFetchesMostOfItsCodeWhileOtherWarpsWork() {
    Demand reading = demand(Walk.of(FOUR, Layout.WARP, 1056, 8, 2).trial());
    var model = new TimeModel(DeviceFile.find("h100"));
    double shorter = model.estimate(withCode(reading, 300)).microseconds();
    double firstHalf = shorter - model.estimate(withCode(reading, 150)).microseconds();
    double fourTimesThat = model.estimate(withCode(reading, 900)).microseconds() - shorter;
    assertThat(fourTimesThat).isPositive().isLessThan(firstHalf);
  }

  private static Demand withCode(Demand d, double code) {
    return new Demand(
        d.occupancy(), code, d.pipes(), d.waits(), d.firstWaits(), d.overlaps(), d.traffic());
  }

  @Test
  void ptxasUnrollsACountedLoopUnlessToldNotTo() {
    Trial rolled = Walk.of(ONE, Layout.WARP, 132, 4, 8).trial();
    assertThat(dramWaits(edited(rolled, ".pragma \"nounroll\";", ""))).isCloseTo(2, within(0.01));
  }

  @Test
  void withoutLaunchBoundsFewerLoadsStartTogether() {
    Trial bounded = Walk.of(StreamKernel.of(Kind.LOAD, 16, 8), Layout.WARP, 132, 4, 1).trial();
    assertThat(dramWaits(bounded)).isCloseTo(1, within(0.01));
    assertThat(dramWaits(edited(bounded, ".minnctapersm 2", ""))).isCloseTo(2, within(0.01));
  }

  @Test
  void anEarlyStartHidesTheFetchesBeforeTheWait() {
    var ring = new StreamKernel(Kind.RING, 16, 1, 8, false, true);
    Demand demand = demand(Walk.of(ring, Layout.BLOCK, 132, 4, 2).trial());
    assertThat(demand.waits().get(Parameter.DRAM_LATENCY)).isCloseTo(1, within(0.01));
    assertThat(demand.firstWaits().get(Parameter.DRAM_LATENCY)).isZero();
  }

  @Test
  void warpsAndSharedMemoryLimitTheResidentBlocks() {
    Walk walk = Walk.of(ONE, Layout.BLOCK, 4096, 8, 1);
    assertThat(demand(walk.trial()).occupancy().resident()).isEqualTo(8);
    assertThat(demand(walk.withShared(100).trial()).occupancy().resident()).isEqualTo(2);
  }

  @Test
  void theLimitThatBindsIsNamed() {
    assertThat(limit(Walk.of(ONE, Layout.BLOCK, 1, 1, 0).trial())).isEqualTo(Limit.LAUNCH);
    assertThat(limit(Walk.of(ONE, Layout.BLOCK, 50_000, 1, 0).trial())).isEqualTo(Limit.BLOCK_RATE);
    assertThat(limit(Walk.of(ONE, Layout.WARP, 132, 1, 64).trial())).isEqualTo(Limit.LATENCY);
    assertThat(limit(Walk.of(FOUR, Layout.GRID, 1056, 8, 4).trial())).isEqualTo(Limit.DRAM);
    assertThat(limit(Walk.of(FOUR, Layout.GRID, 1056, 8, 1).warmed().trial())).isEqualTo(Limit.L2);
    assertThat(limit(Chain.SHARED_CONFLICT.trial(4, 32, 528, 8, 4))).isEqualTo(Limit.LOAD_STORE);
    assertThat(limit(Chain.FMA.trial(4, 32, 528, 8, 16))).isEqualTo(Limit.ISSUE);
    assertThat(limit(Chain.LOGIC.trial(4, 32, 528, 8, 16))).isEqualTo(Limit.INTEGER);
    assertThat(limit(Chain.EXPONENT.trial(4, 32, 528, 8, 4))).isEqualTo(Limit.SPECIAL);
    assertThat(limit(Chain.MATRIX.trial(4, 32, 528, 8, 4))).isEqualTo(Limit.TENSOR_CORES);
  }
}
