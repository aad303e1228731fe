package io.cistern.test;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds and runs installed programs. */
public final class Programs {
  private Programs() {}

  /** The program in the first of the given folders, the PATH or /usr/sbin that has it. */
  public static String find(String name, String debianPackage, Path... first) {
    Stream<Path> path =
        Pattern.compile(File.pathSeparator).splitAsStream(System.getenv("PATH")).map(Path::of);
    return Stream.of(Stream.of(first), path, Stream.of(Path.of("/usr/sbin")))
        .flatMap(Function.identity())
        .map(folder -> folder.resolve(name))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "%s is not on the PATH. Install it (Debian, Ubuntu: apt-get install %s)."
                        .formatted(name, debianPackage)))
        .toString();
  }

  /** Runs a command to its end in the folder and returns its output; fails if the command does. */
  public static String run(Path folder, List<String> command) {
    return unchecked(
        () -> {
          Path output = Files.createTempFile("cistern-", ".out");
          Process process =
              new ProcessBuilder(command)
                  .directory(folder.toFile())
                  .redirectErrorStream(true)
                  .redirectOutput(output.toFile())
                  .start();
          try {
            boolean succeeded = process.waitFor(2, TimeUnit.MINUTES) && process.exitValue() == 0;
            String text = Files.readString(output);
            if (!succeeded) {
              throw new IllegalStateException(command + " failed:\n" + text);
            }
            return text.strip();
          } finally {
            process.destroyForcibly();
            Files.delete(output);
          }
        });
  }

  /** Some servers refuse to run as root. Unlike su, setpriv keeps the process id. */
  static List<String> asUnprivilegedUser(String program) {
    List<String> command = new ArrayList<>();
    if (isRoot()) {
      command.addAll(
          List.of(
              find("setpriv", "util-linux"), "--reuid=nobody", "--regid=65534", "--clear-groups"));
    }
    command.add(program);
    return command;
  }

  static boolean isRoot() {
    return System.getProperty("user.name").equals("root");
  }

  static <T> T unchecked(Callable<T> work) {
    try {
      return work.call();
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      throw new IllegalStateException(e);
    }
  }
}
