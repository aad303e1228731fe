package io.cistern.servers;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;

/** What the server's JVM holds, as its own diagnostic commands tell. */
public record Heap(MBeanServerConnection beans) {
  /** The name of each live thread, by its id. */
  Map<Long, String> threads() throws IOException {
    ThreadMXBean threads = ManagementFactory.getPlatformMXBean(beans, ThreadMXBean.class);
    return Stream.of(threads.getThreadInfo(threads.getAllThreadIds()))
        .filter(Objects::nonNull)
        .collect(Collectors.toMap(ThreadInfo::getThreadId, ThreadInfo::getThreadName));
  }

  void collect() throws Exception {
    beans.invoke(new ObjectName("java.lang:type=Memory"), "gc", null, null);
  }

  /** How many class loaders have a class of this name. */
  long copiesOf(Class<?> type) throws Exception {
    return diagnose("vmClassHierarchy", type.getName())
        .filter(line -> line.contains(type.getName() + "/"))
        .count();
  }

  /** The name of each class that has live objects, once for each class loader's copy. */
  List<String> classesInUse() throws Exception {
    return histogram()
        .map(line -> line.strip().split(" +", -1))
        .filter(columns -> columns.length > 3)
        .map(columns -> columns[3])
        .toList();
  }

  /** A line for each class that has live objects, beginning with the class that takes most. */
  public Stream<String> histogram() throws Exception {
    return diagnose("gcClassHistogram");
  }

  /** Writes a dump of the live objects. */
  void dump(Path file) throws Exception {
    Files.deleteIfExists(file);
    beans.invoke(
        new ObjectName("com.sun.management:type=HotSpotDiagnostic"),
        "dumpHeap",
        new Object[] {file.toAbsolutePath().toString(), true},
        new String[] {String.class.getName(), "boolean"});
  }

  private Stream<String> diagnose(String command, String... arguments) throws Exception {
    ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
    return beans
        .invoke(
            commands, command, new Object[] {arguments}, new String[] {String[].class.getName()})
        .toString()
        .lines();
  }
}
