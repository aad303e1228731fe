package io.cistern.jdbc.internal.driver;

import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import io.cistern.internal.connect.Jars;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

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
  private final Class<?> unloader;
  private int users;

  private DriverPath(List<Path> jars) {
    super("cistern-driver", Jars.urls(jars), ClassLoader.getPlatformClassLoader());
    this.jars = jars;
    // The unloader is defined now, since a server may delete the adapter's files before the pool
    // closes.
    try (InputStream code =
        requireNonNull(DriverUnloader.class.getResourceAsStream("DriverUnloader.class"))) {
      byte[] bytes = code.readAllBytes();
      unloader = defineClass(DriverUnloader.class.getName(), bytes, 0, bytes.length);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static DriverPath open(String poolName, String driverPath) {
    List<Path> jars = Jars.list(poolName, "driverPath", driverPath);
    synchronized (OPEN) {
      DriverPath loader =
          OPEN.computeIfAbsent(jars, unused -> Jars.withoutCallers(() -> new DriverPath(jars)));
      loader.users++;
      return loader;
    }
  }

  void release() {
    synchronized (OPEN) {
      if (--users > 0) {
        return;
      }
      OPEN.remove(jars);
    }
    try {
      unloader.getMethod("deregisterOwnDrivers").invoke(null);
      close();
    } catch (IOException | ReflectiveOperationException e) {
      LOG.log(Level.WARNING, "Cannot unload the drivers of " + jars, e);
    }
  }
}
