package io.cistern.servers.harness;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import org.jboss.shrinkwrap.api.Archive;
import org.jboss.shrinkwrap.api.exporter.ZipExporter;

/** The archives that tests deploy, as files. */
public final class Archives {
  private static final Path BUILT = Path.of("target/archives").toAbsolutePath();

  private Archives() {}

  /** A rar, war or ear dependency of this module, such as "cistern-admin.ear". */
  public static Path built(String artifactIdAndType) {
    return BUILT.resolve(artifactIdAndType);
  }

  /** Writes the archive to a file of its own name. */
  public static Path export(Archive<?> archive) throws IOException {
    Path folder = Files.createTempDirectory(AppServer.current().base, "archive");
    Path file = folder.resolve(archive.getName());
    archive.as(ZipExporter.class).exportTo(file.toFile());
    return file;
  }

  /** Whether the archive asks, in WildFly's way, to see the types in cistern.rar. */
  static boolean usesCisternsTypes(Path archive) throws IOException {
    try (JarFile jar = new JarFile(archive.toFile())) {
      Manifest manifest = jar.getManifest();
      return manifest != null
          && "deployment.cistern.rar".equals(manifest.getMainAttributes().getValue("Dependencies"));
    }
  }

  /** The jar that a class of the suite's class path comes from. */
  public static Path jarOf(Class<?> type) {
    return Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
  }

  static String baseName(String fileName) {
    return fileName.substring(0, fileName.lastIndexOf('.'));
  }
}
