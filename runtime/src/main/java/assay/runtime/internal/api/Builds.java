package assay.runtime.internal.api;

import assay.runtime.internal.link.Guest;
import assay.runtime.internal.link.Server;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/**
 * Has nvcc and the linker make programs that can run here: with PTX, lines and the shared runtime.
 */
final class Builds {
  private static final String APPENDED = "NVCC_APPEND_FLAGS";

  private static final Pattern TARGET = option("-gencode|--generate-code");
  private static final Pattern ARCHITECTURE = option("-arch|--gpu-architecture");
  private static final Pattern CODE = option("-code|--gpu-code");
  private static final Pattern OPTIONS_FILE = option("-optf|--options-file");
  private static final Pattern VIRTUAL = Pattern.compile("compute_\\w+");

  private Builds() {}

  static void adjust(Call call) {
    Guest guest = call.guest;
    long[] pointers = guest.longs(call.word(1), call.int32(0));
    List<String> words = LongStream.of(pointers).mapToObj(guest::string).toList();
    if (call.word(2) != 0) {
      long name = guest.intern(APPENDED);
      long old = guest.call("getenv", name);
      String own = old == 0 ? "" : guest.string(old);
      int capability = call.specs.limits.computeCapability();
      String line = withOptionsFiles(guest, String.join(" ", words) + " " + own);
      String flags = own + " " + flagsFor(line, capability);
      guest.call("setenv", name, guest.intern(flags), 1);
      return;
    }
    for (int i = 0; i < pointers.length; i++) {
      String word = words.get(i);
      String shared =
          word.startsWith("@") ? "@" + sharedIn(guest, word.substring(1)) : shared(word);
      if (!shared.equals(word)) {
        guest.putLongs(call.word(1) + (long) i * Long.BYTES, guest.intern(shared));
      }
    }
  }

  private static String withOptionsFiles(Guest guest, String line) {
    var all = new StringBuilder(line);
    for (String file : String.join(",", values(OPTIONS_FILE, line)).split(",", -1)) {
      try {
        all.append(' ')
            .append(Files.readString(guest.directory().resolve(file), StandardCharsets.ISO_8859_1));
      } catch (IOException | InvalidPathException _) {
        // nvcc will say what is wrong with it.
      }
    }
    return all.toString().replaceAll("\\s+", " ");
  }

  private static String shared(String arguments) {
    return arguments
        .replaceAll("-lcudart_static\\b", "-lcudart")
        .replaceAll("libcudart_static\\.a\\b", "libcudart.so");
  }

  /** A file of arguments, or a changed copy of it beside the channel. */
  private static String sharedIn(Guest guest, String file) {
    try {
      // In this charset any bytes come back as they were.
      String arguments =
          Files.readString(guest.directory().resolve(file), StandardCharsets.ISO_8859_1);
      if (shared(arguments).equals(arguments)) {
        return file;
      }
      Path channel =
          Path.of(guest.string(guest.call("getenv", guest.intern(Server.CHANNEL_VARIABLE))));
      Path copy = Files.createTempFile(channel.getParent(), "arguments", "");
      return Files.writeString(copy, shared(arguments), StandardCharsets.ISO_8859_1).toString();
    } catch (IOException | InvalidPathException _) {
      // The linker will say what is wrong with it.
      return file;
    }
  }

  /** What nvcc's command line lacks. The linker sees to the runtime, whoever starts it. */
  static String flagsFor(String line, int capability) {
    var flags = new LinkedHashSet<String>();
    if (has(line, "-ptx|--ptx|-cubin|--cubin|-E|--preprocess|-M|-MM|--version|-V")) {
      return "";
    }
    // addr2line 2.40 names the wrong file for some lines of DWARF 5.
    flags.add("-Xcompiler -gdwarf-4");
    if (!has(line, "-G|--device-debug")) {
      flags.add("-lineinfo");
    }
    var targets = new ArrayList<>(values(TARGET, line));
    for (String code : values(CODE, line)) {
      targets.add(values(ARCHITECTURE, line) + code);
    }
    for (String target : targets) {
      List<String> virtual = VIRTUAL.matcher(target).results().map(MatchResult::group).toList();
      // A second one is the code's, which then is PTX already.
      if (virtual.size() == 1) {
        flags.add(withPtx(virtual.getFirst()));
      }
    }
    if (has(line, "(-arch|--gpu-architecture)[ =](native|all|all-major)")) {
      flags.add(withPtx("compute_" + capability));
    }
    return String.join(" ", flags);
  }

  private static String withPtx(String architecture) {
    return "-gencode arch=%s,code=%1$s".formatted(architecture);
  }

  private static Pattern option(String names) {
    return Pattern.compile("(?:^| )\"?(?:" + names + ")[ =](\\S+)");
  }

  private static List<String> values(Pattern option, String line) {
    return option.matcher(line).results().map(found -> found.group(1)).toList();
  }

  private static boolean has(String line, String option) {
    return Pattern.compile("(^| )(" + option + ")( |$)").matcher(line).find();
  }
}
