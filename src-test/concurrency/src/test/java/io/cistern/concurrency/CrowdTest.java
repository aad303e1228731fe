package io.cistern.concurrency;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

@Tag("alone")
class CrowdTest {
  /** Java 17 has no virtual threads, so the names of the tests say which kinds were tried. */
  @TestFactory
  List<DynamicTest> thousandsOfWaitersNeitherSpinNorPinACarrier() {
    List<DynamicTest> kinds = new ArrayList<>();
    kinds.add(DynamicTest.dynamicTest("platform threads", () -> Crowd.waitsQuietly(Thread::new)));
    String running = Runtime.version().feature() >= 21 ? System.getProperty("java.home") : "";
    String home = System.getProperty("jdk21.home", running);
    if (!home.isEmpty()) {
      kinds.add(DynamicTest.dynamicTest("virtual threads of " + home, () -> onOneCarrier(home)));
    }
    return kinds;
  }

  private static void onOneCarrier(String javaHome) throws Exception {
    Jvm.run(
        Path.of(javaHome),
        List.of(
            "-Djdk.virtualThreadScheduler.parallelism=1",
            "-Djdk.virtualThreadScheduler.maxPoolSize=1",
            "-cp",
            System.getProperty("java.class.path"),
            Crowd.class.getName()));
  }
}
