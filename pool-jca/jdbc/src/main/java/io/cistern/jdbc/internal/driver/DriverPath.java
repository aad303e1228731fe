package io.cistern.jdbc.internal.driver;

import static java.util.Objects.requireNonNull;

import io.cistern.SettingsException;
import io.cistern.internal.settings.Texts;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The class loader of a {@code driverPath}. It sees only the JDK, so a server's own copy of a
 * driver cannot take the place of the one named. Pools with the same jars share it, as an embedded
 * database needs them to, and the last to leave unloads it. {@code OPEN} guards the counts.
 */
final class DriverPath extends URLClassLoader {
  private static final Map<List<Path>, DriverPath> OPEN = new HashMap<>();

  static {
    registerAsParallelCapable();
  }

  private final List<Path> jars;
  private int users;

  private DriverPath(List<Path> jars, URL[] urls) {
    super("cistern-driver", urls, ClassLoader.getPlatformClassLoader());
    this.jars = jars;
  }

  static DriverPath open(String poolName, String driverPath) {
    try {
      List<Path> jars = new ArrayList<>();
      for (String entry : driverPath.split("[," + File.pathSeparator + "]", -1)) {
        if (!entry.isBlank()) {
          jars.addAll(jarsAt(Path.of(entry.strip()).toRealPath()));
        }
      }
      if (jars.isEmpty()) {
        throw new SettingsException(
            poolName, "driverPath " + Texts.quote(driverPath) + " has no jar");
      }
      URL[] urls = new URL[jars.size()];
      for (int i = 0; i < urls.length; i++) {
        urls[i] = jars.get(i).toUri().toURL();
      }
      synchronized (OPEN) {
        DriverPath loader = OPEN.computeIfAbsent(jars, key -> new DriverPath(key, urls));
        loader.users++;
        return loader;
      }
    } catch (IOException | java.nio.file.InvalidPathException e) {
      throw new SettingsException(
          poolName, "driverPath " + Texts.quote(driverPath) + " cannot be read: " + e, e);
    }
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

  void release() {
    synchronized (OPEN) {
      if (--users > 0) {
        return;
      }
      OPEN.remove(jars);
    }
    String name = DriverUnloader.class.getName();
    try (InputStream code =
        requireNonNull(DriverUnloader.class.getResourceAsStream("DriverUnloader.class"))) {
      byte[] bytes = code.readAllBytes();
      defineClass(name, bytes, 0, bytes.length).getMethod("deregisterOwnDrivers").invoke(null);
      close();
    } catch (IOException | ReflectiveOperationException e) {
      System.getLogger("io.cistern").log(Level.WARNING, "Cannot unload the drivers of " + jars, e);
    }
  }
}
