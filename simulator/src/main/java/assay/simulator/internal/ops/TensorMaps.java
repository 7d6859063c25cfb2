package assay.simulator.internal.ops;

import assay.ptx.Space;
import assay.reference.device.KernelInfo;
import assay.reference.device.TensorMap;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Party;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Stop;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.race.Access;
import java.util.Locale;
import java.util.stream.Stream;

/** The instructions with which a kernel makes a tensor map. */
final class TensorMaps {
  private static final String REPLACE = "tensormap replace tile ";
  private static final String WHERE = " [global|shared::cta] b1024 ";

  static final String SYNTAX =
      (REPLACE + "global_address|global_stride" + WHERE + "b64\n")
          + (REPLACE + "rank|box_dim|global_dim|element_stride" + WHERE + "b32\n")
          + (REPLACE + "elemtype|interleave_layout|swizzle_mode|fill_mode" + WHERE + "b32\n")
          + "tensormap cp_fenceproxy global shared::cta tensormap::generic release cta|cluster|gpu|sys sync aligned\n";

  private TensorMaps() {}

  static Step decode(Operands in) {
    if (in.has("cp_fenceproxy")) {
      in.expectCount(3, 3);
      return Step.of(KernelInfo.Category.GLOBAL_MEMORY, new Publish(in));
    }
    TensorMap.Field field =
        Stream.of(TensorMap.Field.values())
            .filter(each -> in.has(each.name().toLowerCase(Locale.ROOT)))
            .findFirst()
            .orElseThrow();
    int count = field.count() > 1 ? 3 : 2;
    in.expectCount(count, count);
    Operands.Address map = in.address(0, in.space());
    long offset = map.offset() + field.offset(count == 3 ? in.choice(1, field.count()) : 0);
    Request request =
        Request.plain(in.site.instruction(), in.space(), Access.Mode.WRITE, field.bytes(), 1);
    return Step.of(
        LoadsAndStores.category(in.space()),
        LoadsAndStores.store(
            in.site,
            request,
            new Operands.Address(map.slot(), offset),
            in.source(count - 1, in.type())));
  }

  /** The warp copies a map from shared to global memory, a word a lane, and releases it. */
  private static final class Publish extends WholeWarp {
    private final Operands.Address target;
    private final Operands.Address source;

    Publish(Operands in) {
      super(in);
      target = in.address(0, Space.GLOBAL);
      source = in.address(1, Space.SHARED);
      if (in.constant(2) != TensorMap.BYTES) {
        throw in.error("can copy only " + TensorMap.BYTES + " bytes");
      }
    }

    @Override
    boolean execute(Party party) {
      Warp warp = party.warp();
      warp.clock.synchronize(Lanes.ALL, true);
      warp.memory.load(warp, aim(party, source, Space.SHARED, Access.Mode.READ), Lanes.ALL);
      warp.memory.store(warp, aim(party, target, Space.GLOBAL, Access.Mode.WRITE), Lanes.ALL);
      warp.clock.synchronize(Lanes.ALL, true);
      warp.clock.releaseMaps(Lanes.ALL);
      return true;
    }

    private Request aim(Party party, Operands.Address address, Space space, Access.Mode mode) {
      Warp warp = party.warp();
      Register base = party.register(address.slot());
      if (warp.defined(base, Lanes.ALL, site.instruction(), "is an address") != Lanes.ALL) {
        throw Stop.finished();
      }
      warp.memory.aim(base, address.offset(), space);
      long[] addresses = warp.memory.addresses();
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        addresses[lane] += (long) lane * Integer.BYTES;
      }
      return Request.plain(site.instruction(), space, mode, Integer.BYTES, 1);
    }
  }
}
