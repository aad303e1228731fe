package io.cistern.internal.connect;

import io.cistern.SettingsException;
import io.cistern.internal.text.Texts;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.PrivilegedAction;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The jars that a setting names. */
public final class Jars {
  private Jars() {}

  /**
   * Lists jars and the jars in folders, which are separated by commas or as in a class path.
   *
   * @throws SettingsException if an entry is missing, or the path holds no jar
   */
  public static List<Path> list(String poolName, String setting, String path) {
    List<Path> jars = new ArrayList<>();
    try {
      for (String entry : path.split("[," + File.pathSeparator + "]", -1)) {
        if (!entry.isBlank()) {
          jars.addAll(jarsAt(Path.of(entry.strip()).toRealPath()));
        }
      }
    } catch (IOException | InvalidPathException e) {
      throw new SettingsException(
          poolName, setting + " " + Texts.quote(path) + " cannot be read: " + e, e);
    }
    if (jars.isEmpty()) {
      throw new SettingsException(poolName, setting + " " + Texts.quote(path) + " has no jar");
    }
    return jars;
  }

  public static URL[] urls(List<Path> jars) {
    URL[] urls = new URL[jars.size()];
    for (int i = 0; i < urls.length; i++) {
      try {
        urls[i] = jars.get(i).toUri().toURL();
      } catch (MalformedURLException e) {
        throw new UncheckedIOException(e);
      }
    }
    return urls;
  }

  /**
   * Makes a class loader, or an object that may start threads. Before Java 24, either would keep
   * the class loaders of all the code on the stack, such as that of the application whose first
   * request started the pool.
   */
  @SuppressWarnings("removal")
  public static <T> T withoutCallers(PrivilegedAction<T> maker) {
    return java.security.AccessController.doPrivileged(maker);
  }

  private static List<Path> jarsAt(Path path) throws IOException {
    if (!Files.isDirectory(path)) {
      return List.of(path);
    }
    try (Stream<Path> files = Files.list(path)) {
      return files
          .filter(file -> file.toString().toLowerCase(Locale.ROOT).endsWith(".jar"))
          .sorted()
          .toList();
    }
  }
}
