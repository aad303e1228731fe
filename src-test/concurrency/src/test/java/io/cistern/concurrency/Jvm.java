package io.cistern.concurrency;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs a JVM to its end. */
final class Jvm {
  private Jvm() {}

  /** Returns what it printed, and fails unless it ended well. */
  static String run(Path javaHome, List<String> arguments) throws Exception {
    List<String> command = new ArrayList<>(List.of(javaHome.resolve("bin/java").toString()));
    command.addAll(arguments);
    Path log = Files.createTempFile(Path.of("."), "jvm", ".log");
    Process process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      int status = process.waitFor();
      String output = Files.readString(log);
      assertThat(status).as("exit status after:%n%s", output).isZero();
      return output;
    } finally {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
    }
  }
}
