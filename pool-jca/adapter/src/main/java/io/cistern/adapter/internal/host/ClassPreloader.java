package io.cistern.adapter.internal.host;

import static io.cistern.internal.text.Log.LOG;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.net.URL;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import javassist.bytecode.ClassFile;

/**
 * Loads the classes of the RAR's jars ahead of their use, without initializing them. By the time
 * the adapter stops, Liberty may have deleted an EAR's files and GlassFish may have closed the
 * class loader. A stop that fails on a missing class leaves connections, threads and MBeans behind.
 *
 * <p>Each jar is named by one of its types, and is read once for each class loader.
 */
public final class ClassPreloader {
  private static final List<String> COMMON_JARS =
      List.of(
          "io.cistern.Credentials",
          "io.cistern.mbeans.PoolMXBean",
          "io.cistern.jdbc.KeyedDataSource",
          ClassPreloader.class.getName());
  private static final List<String> REDIS_JARS =
      List.of(
          "io.cistern.redis.RedisConnectionFactory",
          "io.lettuce.core.RedisClient",
          "io.netty.util.concurrent.Future",
          "io.netty.buffer.ByteBuf",
          "io.netty.channel.Channel",
          "io.netty.handler.codec.ByteToMessageDecoder",
          "io.netty.handler.ssl.SslHandler",
          "io.netty.resolver.AddressResolver",
          "io.netty.resolver.dns.DnsNameResolver",
          "reactor.core.Disposable");

  /** The shaded HK2 is left out, since the adapter's trial stop loads the few classes it needs. */
  private static final String SHADED = "io/cistern/shaded/";

  private static final ClassLoader LOADER = ClassPreloader.class.getClassLoader();
  private static final Set<String> preloadedJars = new HashSet<>();

  /** The superclass and interfaces of each class that has been read and not yet loaded. */
  private final Map<String, List<String>> pending = new HashMap<>();

  private final Set<String> unavailable = new HashSet<>();

  private ClassPreloader() {}

  /** Loads what every adapter needs. */
  static void preloadCommon() {
    preload(COMMON_JARS);
  }

  /** Loads what an adapter with Redis pools needs, which is several times as much. */
  public static void preloadRedis() {
    preload(REDIS_JARS);
  }

  private static synchronized void preload(List<String> jars) {
    ClassPreloader preloader = new ClassPreloader();
    for (String type : jars) {
      try {
        if (preloadedJars.add(type)) {
          preloader.readJarOf(Class.forName(type, false, LOADER));
        }
      } catch (IOException | ClassNotFoundException | RuntimeException e) {
        LOG.log(
            Level.WARNING,
            "Cistern cannot preload the jar that holds "
                + type
                + ". If the server removes the RAR before it stops the adapter, connections may stay open",
            e);
      }
    }
    List.copyOf(preloader.pending.keySet()).forEach(preloader::load);
  }

  private void readJarOf(Class<?> type) throws IOException {
    if (type.getClassLoader() != LOADER) {
      // The server supplies this library itself, and keeps it after the adapter has gone.
      return;
    }
    CodeSource source = type.getProtectionDomain().getCodeSource();
    URL jar = source == null ? null : source.getLocation();
    if (jar == null) {
      throw new IOException("the class loader does not say where the jar is");
    }
    int known = pending.size();
    try (InputStream in = jar.openStream();
        // WildFly's virtual file system answers with a stream of entries.
        ZipInputStream zip = in instanceof ZipInputStream own ? own : new ZipInputStream(in)) {
      for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
        String name = entry.getName();
        // A hyphen marks package-info, module-info and all that is under META-INF.
        if (name.endsWith(".class") && !name.contains("-") && !name.startsWith(SHADED)) {
          readClass(zip);
        }
      }
    }
    if (pending.size() == known) {
      throw new IOException(jar + " is not a jar");
    }
  }

  private void readClass(InputStream in) throws IOException {
    ClassFile file = new ClassFile(new DataInputStream(new BufferedInputStream(in)));
    List<String> supertypes = new ArrayList<>(List.of(file.getInterfaces()));
    supertypes.add(file.getSuperclass());
    pending.put(file.getName(), supertypes);
  }

  /**
   * Loads a class after its supertypes, and tells whether it is available. A class whose supertype
   * belongs to an absent, optional library is not tried, since WildFly would log a warning for
   * each.
   */
  private boolean load(String name) {
    List<String> supertypes = pending.remove(name);
    if (!unavailable.contains(name)
        && (supertypes == null || supertypes.stream().allMatch(this::load))) {
      try {
        Class.forName(name, false, LOADER);
        return true;
      } catch (ClassNotFoundException | LinkageError e) {
        LOG.log(Level.TRACE, "{0} is not available: {1}", name, e);
      }
    }
    unavailable.add(name);
    return false;
  }
}
