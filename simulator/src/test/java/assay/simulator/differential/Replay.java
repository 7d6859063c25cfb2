package assay.simulator.differential;

import assay.reference.device.Argument;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Launch;
import assay.reference.device.PtxModule;
import assay.reference.device.TensorMap;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs jobs on a device, and compares their answers with the recording. */
final class Replay {
  private final Device device;
  private final Recording recording;

  /** Neighbouring jobs often share a large module. */
  private String loadedPtx = "";

  private PtxModule module;

  Replay(Device device, Recording recording) {
    this.device = device;
    this.recording = recording;
  }

  /** Returns a line for each answer that differs. A fault in the launch is thrown. */
  List<String> differences(Job job) {
    if (!job.ptx().equals(loadedPtx)) {
      PtxModule next = device.load(job.name() + ".ptx", job.ptx());
      if (module != null) {
        module.close();
      }
      module = next;
      loadedPtx = job.ptx();
    }
    Map<Integer, DeviceBuffer> buffers = new HashMap<>();
    try {
      List<Argument> arguments = new ArrayList<>();
      for (Job.Parameter parameter : job.parameters()) {
        arguments.add(argument(parameter, arguments.size(), buffers));
      }
      device.launch(
          module.kernel(job.entry()),
          new Launch(job.grid(), job.block(), job.sharedBytes(), arguments));
      Map<Integer, byte[]> contents = new HashMap<>();
      List<String> differences = new ArrayList<>();
      for (Job.Answer answer : job.answers()) {
        byte[] content = contents.computeIfAbsent(answer.parameter(), i -> read(buffers.get(i)));
        recording.difference(answer, content).ifPresent(differences::add);
      }
      return differences;
    } finally {
      buffers.values().forEach(DeviceBuffer::close);
    }
  }

  private Argument argument(
      Job.Parameter parameter, int index, Map<Integer, DeviceBuffer> buffers) {
    return switch (parameter) {
      case Job.Scalar scalar -> new Argument.Scalar(scalar.bits(), scalar.size());
      case Job.Tensor(int buffer, TensorMap map) ->
          new TensorMap(
                  map.element(),
                  buffers.get(buffer).address() + map.address(),
                  map.axes(),
                  map.swizzleBytes(),
                  map.fillsWithNan())
              .argument();
      case Job.Buffer source -> {
        DeviceBuffer buffer = device.allocate("argument" + index, source.size());
        buffers.put(index, buffer);
        buffer.write(0, MemorySegment.ofArray(Arrays.copyOf(source.content(), source.size())));
        yield Argument.pointer(buffer);
      }
    };
  }

  private static byte[] read(DeviceBuffer buffer) {
    byte[] bytes = new byte[Math.toIntExact(buffer.bytes())];
    buffer.read(0, MemorySegment.ofArray(bytes));
    return bytes;
  }
}
