package io.cistern.concurrency;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.openjdk.jcstress.Main;

/** Has jcstress run the races on real processors, where reads and writes may be reordered. */
@Timeout(value = 2, unit = TimeUnit.HOURS) // For the long form. jcstress ends a hang itself.
@Tag("alone")
class StressTest {
  @Test
  void noRaceHasAnUnsoundOutcome() throws Exception {
    List<String> arguments = new ArrayList<>(List.of("-cp", System.getProperty("java.class.path")));
    // A race needs two processors, and jcstress would leave it out on a machine that has one.
    arguments.addAll(List.of("-XX:ActiveProcessorCount=2", Main.class.getName()));
    arguments.addAll(List.of("-v -r jcstress -af NONE -sc false -pth false -hs 256".split(" ")));
    arguments.addAll(List.of("-f 1 -fsm 1 -iters 1 -strideSize 16 -strideCount 4".split(" ")));
    arguments.addAll(List.of("-spinStyle", "THREAD_YIELD", "-time", "" + Effort.scale(400)));
    arguments.addAll(List.of("-jvmArgsPrepend", "-Drace.rounds=200"));
    if (!Effort.isLong()) {
      // Without this, each race runs under every compiler and with C2's random scheduling.
      arguments.addAll(List.of("-jvmArgs", "-XX:+UseSerialGC"));
    }

    String report = Jvm.run(Path.of(System.getProperty("java.home")), arguments);

    List<Class<?>> races = new ArrayList<>(List.of(Races.class.getClasses()));
    races.addAll(
        List.of(
            MultiplexingRaces.TakeAgainstStatement.class,
            MultiplexingRaces.TakeAgainstClose.class));
    for (Class<?> race : races) {
      assertThat(report).contains("[OK] " + race.getCanonicalName());
    }
  }
}
