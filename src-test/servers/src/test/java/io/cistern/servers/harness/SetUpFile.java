package io.cistern.servers.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The set-up files that the manual ships. */
final class SetUpFile {
  private SetUpFile() {}

  static Path named(String name) {
    return Path.of("../../docs/servers", name).toAbsolutePath().normalize();
  }

  /** The paragraph whose comment begins with "JDBC" or "Redis". */
  static String block(Path file, String kind) throws IOException {
    return Stream.of(Files.readString(file).split("\n\n"))
        .filter(paragraph -> paragraph.matches("(?s)\\s*(#|<!--) " + kind + ":.*"))
        .findFirst()
        .orElseThrow();
  }

  static List<String> commands(String block) {
    return block.lines().filter(line -> !line.startsWith("#")).toList();
  }
}
