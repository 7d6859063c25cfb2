package assay.simulator.internal.time;

import static assay.simulator.internal.time.Parameter.BARRIER_CYCLES;
import static assay.simulator.internal.time.Parameter.BLOCK_INTERVAL_NS;
import static assay.simulator.internal.time.Parameter.BLOCK_TURNOVER_CYCLES;
import static assay.simulator.internal.time.Parameter.CLOCK_GHZ;
import static assay.simulator.internal.time.Parameter.CONSTANT_CYCLES;
import static assay.simulator.internal.time.Parameter.CONVERT_CYCLES;
import static assay.simulator.internal.time.Parameter.DOUBLE_CYCLES;
import static assay.simulator.internal.time.Parameter.DRAIN_US;
import static assay.simulator.internal.time.Parameter.DRAM_GB_PER_S;
import static assay.simulator.internal.time.Parameter.DRAM_LATENCY;
import static assay.simulator.internal.time.Parameter.FETCH_NS;
import static assay.simulator.internal.time.Parameter.ISSUE_CYCLES;
import static assay.simulator.internal.time.Parameter.L2_BYTES_PER_CYCLE;
import static assay.simulator.internal.time.Parameter.L2_GB_PER_S;
import static assay.simulator.internal.time.Parameter.L2_LATENCY;
import static assay.simulator.internal.time.Parameter.L2_MB;
import static assay.simulator.internal.time.Parameter.L2_WRITE_GB_PER_S;
import static assay.simulator.internal.time.Parameter.L2_WRITE_NS;
import static assay.simulator.internal.time.Parameter.LAUNCH_US;
import static assay.simulator.internal.time.Parameter.LINE_CYCLES;
import static assay.simulator.internal.time.Parameter.LOGIC_CYCLES;
import static assay.simulator.internal.time.Parameter.MATRIX_CYCLES;
import static assay.simulator.internal.time.Parameter.MULTIPLY_CYCLES;
import static assay.simulator.internal.time.Parameter.ONE_ROUND_POWER;
import static assay.simulator.internal.time.Parameter.OVERLAPPED_BLOCK_INTERVAL_NS;
import static assay.simulator.internal.time.Parameter.OVERLAPPED_LAUNCH_US;
import static assay.simulator.internal.time.Parameter.OVERLAP_POWER;
import static assay.simulator.internal.time.Parameter.PASS_CYCLES;
import static assay.simulator.internal.time.Parameter.SAME_LINE_WRITE_NS;
import static assay.simulator.internal.time.Parameter.SPECIAL_CYCLES;
import static assay.simulator.internal.time.Parameter.SPILL_LATENCY;

import assay.reference.device.Estimate;
import assay.reference.device.Estimate.Limit;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;

/** Prices a launch's {@link Demand} with one device's parameters. Times are in microseconds. */
public record TimeModel(DeviceFile device) {
  /** How abruptly data stops fitting L2. */
  private static final double SPILL_POWER = 10;

  /** One read of L2 serves two multiprocessors that want the same sector, on average. */
  private static final double COMMON_SHARE = 0.5;

  /** The further issue slots that a matrix instruction takes to read its registers. */
  private static final double MATRIX_SLOTS = 3;

  /** What an early start leaves of the time to fetch the code. */
  private static final double EARLY_FETCH_SHARE = 0.2;

  /** Past so many instructions, some warps work while others wait for their code. */
  private static final double EXPOSED_CODE = 300;

  /** Warps start in step, and are half out of it after this many further rounds of loads. */
  private static final double ROUNDS_TO_MIX = 4;

  /** Later waves start block by block, which mixes phases as well as this many rounds. */
  private static final double ROUNDS_PER_WAVE = 3;

  /** Blocks are handed out while others run, so that overlaps with everything. */
  private static final double DISPATCH_POWER = 8;

  public Estimate estimate(Demand demand) {
    Occupancy shape = demand.occupancy();
    Demand.Traffic traffic = demand.traffic();
    double spilled = 1 - 1 / (1 + Math.pow(traffic.workingBytes() / get(L2_MB) / 1e6, SPILL_POWER));
    double laterWaves = (double) Math.ceilDiv(shape.each(), shape.resident()) - 1;
    double wave = chain(demand.waits(), spilled) + cycles(get(BLOCK_TURNOVER_CYCLES));
    double latency = chain(demand.firstWaits(), spilled) + laterWaves * wave;
    double moved = traffic.coldBytes() + spilled * (traffic.ifFitsBytes() + traffic.writtenBytes());
    double dram = moved / get(DRAM_GB_PER_S) / 1000;
    double l2 = l2(traffic, shape);
    Map<Limit, Double> limits = pipes(demand);

    double power = get(OVERLAP_POWER);
    double compute = norm(power, limits.values().stream().mapToDouble(time -> time).toArray());
    double loads = demand.waits().get(DRAM_LATENCY) + demand.waits().get(L2_LATENCY);
    double rounds = Math.max(1, loads) * (1 + ROUNDS_PER_WAVE * laterWaves);
    double inStep = 1 / (1 + (rounds - 1) / ROUNDS_TO_MIX);
    double work =
        norm(
            power + inStep * (get(ONE_ROUND_POWER) - power),
            latency,
            norm(power, dram, l2),
            compute);
    double interval = get(demand.overlaps() ? OVERLAPPED_BLOCK_INTERVAL_NS : BLOCK_INTERVAL_NS);
    double dispatch = shape.blocks() * interval / 1000;
    double launch = launch(demand);
    double laterFetch = fetch(demand, Math.max(0, demand.code() - EXPOSED_CODE));
    double running = Math.hypot(norm(DISPATCH_POWER, work, dispatch), laterFetch);

    limits.putAll(
        Map.of(
            Limit.LAUNCH,
            launch,
            Limit.BLOCK_RATE,
            dispatch,
            Limit.LATENCY,
            latency,
            Limit.DRAM,
            dram,
            Limit.L2,
            l2));
    return new Estimate(device.limits().name(), launch + running, limits);
  }

  private double launch(Demand demand) {
    double drain = demand.traffic().writtenBytes() > 0 ? get(DRAIN_US) : 0;
    return get(demand.overlaps() ? OVERLAPPED_LAUNCH_US : LAUNCH_US)
        + fetch(demand, Math.min(demand.code(), EXPOSED_CODE))
        + drain;
  }

  private double fetch(Demand demand, double instructions) {
    return (demand.overlaps() ? EARLY_FETCH_SHARE : 1) * instructions * get(FETCH_NS) / 1000;
  }

  /** The slowest of all L2, the path to one multiprocessor, and one crowded line. */
  private double l2(Demand.Traffic traffic, Occupancy shape) {
    double sectors = traffic.readSectors() - (1 - COMMON_SHARE) * traffic.commonSectors();
    double reading = Trace.SECTOR_BYTES * sectors / get(L2_GB_PER_S);
    double writing =
        Math.max(
            Trace.SECTOR_BYTES * traffic.writtenSectors() / get(L2_WRITE_GB_PER_S),
            traffic.writeRequests() * get(L2_WRITE_NS));
    double nanos = Math.max(reading + writing, traffic.hottestWrites() * get(SAME_LINE_WRITE_NS));
    double busiest = Trace.SECTOR_BYTES * traffic.readSectors() * shape.each() / shape.blocks();
    return Math.max(nanos / 1000, cycles(busiest / get(L2_BYTES_PER_CYCLE)));
  }

  /** Those of the multiprocessor that gets the most blocks. */
  private Map<Limit, Double> pipes(Demand demand) {
    Amounts uses = demand.pipes();
    double slots = uses.get(ISSUE_CYCLES) + MATRIX_SLOTS * uses.get(MATRIX_CYCLES);
    var limits = new EnumMap<Limit, Double>(Limit.class);
    limits.put(Limit.ISSUE, slots * get(ISSUE_CYCLES));
    limits.put(
        Limit.LOAD_STORE, busiest(uses, PASS_CYCLES, LINE_CYCLES, CONSTANT_CYCLES, BARRIER_CYCLES));
    limits.put(Limit.INTEGER, busiest(uses, LOGIC_CYCLES, MULTIPLY_CYCLES, CONVERT_CYCLES));
    limits.put(Limit.SPECIAL, busiest(uses, SPECIAL_CYCLES, DOUBLE_CYCLES));
    limits.put(Limit.TENSOR_CORES, busiest(uses, MATRIX_CYCLES));
    limits.replaceAll((_, perBlock) -> cycles(perBlock * demand.occupancy().each()));
    return limits;
  }

  private double busiest(Amounts uses, Parameter... pipes) {
    return Arrays.stream(pipes).mapToDouble(pipe -> uses.get(pipe) * get(pipe)).max().orElseThrow();
  }

  private double chain(Amounts waits, double spilled) {
    return cycles(waits.total(wait -> get(wait) * (wait == SPILL_LATENCY ? spilled : 1)));
  }

  /** Scaled by the largest time, so that no power overflows. */
  private static double norm(double power, double... times) {
    double largest = Math.max(Double.MIN_NORMAL, Arrays.stream(times).max().orElseThrow());
    double p = Math.max(1, power);
    return largest
        * Math.pow(Arrays.stream(times).map(time -> Math.pow(time / largest, p)).sum(), 1 / p);
  }

  private double cycles(double count) {
    return count / get(CLOCK_GHZ) / 1000;
  }

  private double get(Parameter parameter) {
    return device.get(parameter);
  }
}
