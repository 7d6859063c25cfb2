package assay.simulator.internal.engine;

import assay.reference.device.Dim3;
import assay.reference.device.Launch;
import assay.simulator.internal.memory.SharedLayout;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The special registers. Time is counted in instructions. */
public enum SpecialRegister {
  TID_X("%tid.x"),
  TID_Y("%tid.y"),
  TID_Z("%tid.z"),
  NTID_X("%ntid.x"),
  NTID_Y("%ntid.y"),
  NTID_Z("%ntid.z"),
  CTAID_X("%ctaid.x"),
  CTAID_Y("%ctaid.y"),
  CTAID_Z("%ctaid.z"),
  NCTAID_X("%nctaid.x"),
  NCTAID_Y("%nctaid.y"),
  NCTAID_Z("%nctaid.z"),
  CLUSTERID_X("%clusterid.x"),
  CLUSTERID_Y("%clusterid.y"),
  CLUSTERID_Z("%clusterid.z"),
  NCLUSTERID_X("%nclusterid.x"),
  NCLUSTERID_Y("%nclusterid.y"),
  NCLUSTERID_Z("%nclusterid.z"),
  CLUSTER_CTAID_X("%cluster_ctaid.x"),
  CLUSTER_CTAID_Y("%cluster_ctaid.y"),
  CLUSTER_CTAID_Z("%cluster_ctaid.z"),
  CLUSTER_NCTAID_X("%cluster_nctaid.x"),
  CLUSTER_NCTAID_Y("%cluster_nctaid.y"),
  CLUSTER_NCTAID_Z("%cluster_nctaid.z"),
  CLUSTER_CTARANK("%cluster_ctarank"),
  CLUSTER_NCTARANK("%cluster_nctarank"),
  IS_EXPLICIT_CLUSTER("%is_explicit_cluster"),
  LANEID("%laneid"),
  WARPID("%warpid"),
  NWARPID("%nwarpid"),
  SMID("%smid"),
  NSMID("%nsmid"),
  LANEMASK_EQ("%lanemask_eq"),
  LANEMASK_LE("%lanemask_le"),
  LANEMASK_LT("%lanemask_lt"),
  LANEMASK_GE("%lanemask_ge"),
  LANEMASK_GT("%lanemask_gt"),
  DYNAMIC_SMEM_SIZE("%dynamic_smem_size"),
  TOTAL_SMEM_SIZE("%total_smem_size"),
  RESERVED_SMEM("%reserved_smem_offset_begin %reserved_smem_offset_0 %reserved_smem_offset_1"),
  CLOCK("%clock %clock64 %globaltimer %globaltimer_lo"),
  ONE("%gridid"),
  WORKSPACE_HIGH("%envreg1"),
  WORKSPACE_LOW("%envreg2"),
  ZERO("%clock_hi %globaltimer_hi %envreg0 %envreg3");

  private static final Map<String, SpecialRegister> BY_NAME = new HashMap<>();

  static {
    for (SpecialRegister register : values()) {
      register.names().forEach(name -> BY_NAME.put(name, register));
    }
  }

  private final String names;

  SpecialRegister(String names) {
    this.names = names;
  }

  public static @Nullable SpecialRegister find(String name) {
    return BY_NAME.get(name);
  }

  public List<String> names() {
    return List.of(names.split(" "));
  }

  /** Writes this register's present value to {@code lanes} of {@code target}. */
  public void read(Warp warp, Register target, int lanes) {
    Dim3 size = warp.block.grid.launch.block();
    long first = (long) warp.index * Lanes.COUNT;
    boolean oneRow = size.x() % Lanes.COUNT == 0 || size.x() == size.count();
    boolean varies = compareTo(LANEMASK_EQ) >= 0 && compareTo(LANEMASK_GT) <= 0;
    if (varies || (compareTo(TID_Z) <= 0 && !oneRow)) {
      long[] values = target.open(warp, lanes);
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        values[lane] = value(warp, first + lane) & target.mask;
      }
      target.close(values, lanes);
    } else if (this == TID_X || this == LANEID) {
      target.setAffine(warp, lanes, value(warp, first), 1);
    } else {
      target.setUniform(warp, lanes, value(warp, first));
    }
  }

  private long value(Warp warp, long thread) {
    Block block = warp.block;
    Launch launch = block.grid.launch;
    Dim3 cluster = block.grid.cluster;
    int bit = 1 << (int) thread;
    return switch (this) {
      case TID_X -> thread % launch.block().x();
      case TID_Y -> thread / launch.block().x() % launch.block().y();
      case TID_Z -> thread / (launch.block().x() * launch.block().y());
      case NTID_X -> launch.block().x();
      case NTID_Y -> launch.block().y();
      case NTID_Z -> launch.block().z();
      case CTAID_X -> block.id.x();
      case CTAID_Y -> block.id.y();
      case CTAID_Z -> block.id.z();
      case NCTAID_X -> launch.grid().x();
      case NCTAID_Y -> launch.grid().y();
      case NCTAID_Z -> launch.grid().z();
      case CLUSTERID_X -> block.id.x() / cluster.x();
      case CLUSTERID_Y -> block.id.y() / cluster.y();
      case CLUSTERID_Z -> block.id.z() / cluster.z();
      case NCLUSTERID_X -> block.grid.gridOfClusters.x();
      case NCLUSTERID_Y -> block.grid.gridOfClusters.y();
      case NCLUSTERID_Z -> block.grid.gridOfClusters.z();
      case CLUSTER_CTAID_X -> block.id.x() % cluster.x();
      case CLUSTER_CTAID_Y -> block.id.y() % cluster.y();
      case CLUSTER_CTAID_Z -> block.id.z() % cluster.z();
      case CLUSTER_NCTAID_X -> cluster.x();
      case CLUSTER_NCTAID_Y -> cluster.y();
      case CLUSTER_NCTAID_Z -> cluster.z();
      case CLUSTER_CTARANK -> block.rank;
      case CLUSTER_NCTARANK -> cluster.count();
      case IS_EXPLICIT_CLUSTER -> block.grid.program.cluster(launch).isPresent() ? 1 : 0;
      case LANEID -> thread % Lanes.COUNT;
      case WARPID -> block.grid.slotOf(block.ordinal, warp.index);
      case NWARPID -> block.grid.gpu.warps();
      case SMID -> block.grid.multiprocessorOf(block.ordinal);
      case NSMID -> block.grid.gpu.limits().multiprocessors();
      case LANEMASK_EQ -> Integer.toUnsignedLong(bit);
      case LANEMASK_LE -> Integer.toUnsignedLong(bit | (bit - 1));
      case LANEMASK_LT -> Integer.toUnsignedLong(bit - 1);
      case LANEMASK_GE -> Integer.toUnsignedLong(-bit);
      case LANEMASK_GT -> Integer.toUnsignedLong(-bit & ~bit);
      case DYNAMIC_SMEM_SIZE -> launch.sharedBytes();
      case TOTAL_SMEM_SIZE -> launch.sharedBytes() + block.grid.program.info().staticSharedBytes();
      case RESERVED_SMEM ->
          block.grid.program.shared().reserved()
              + (block.grid.program.shared().packed ? SharedLayout.ofRank(block.rank) : 0);
      case CLOCK -> block.steps;
      case WORKSPACE_HIGH -> block.worker.global.gridWorkspace >>> Integer.SIZE;
      case WORKSPACE_LOW -> Integer.toUnsignedLong((int) block.worker.global.gridWorkspace);
      case ONE -> 1;
      case ZERO -> 0;
    };
  }
}
