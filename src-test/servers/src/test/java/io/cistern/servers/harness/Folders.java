package io.cistern.servers.harness;

import io.cistern.test.Programs;
import java.nio.file.Path;
import java.util.List;

final class Folders {
  private Folders() {}

  static void delete(Path folder) {
    Programs.run(Path.of("."), List.of("rm", "-rf", folder.toString()));
  }

  static void copy(Path from, Path to) {
    Programs.run(Path.of("."), List.of("cp", "-R", from.toString(), to.toString()));
  }
}
