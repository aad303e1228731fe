package io.cistern.manual;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.nio.file.Path;
import java.util.List;

/** The compiled classes of the modules that are shipped. */
final class Product {
  static final List<String> MODULES =
      List.of(
          "pool-mbeans",
          "pool-jca/codegen",
          "pool-jca/core",
          "pool-jca/jdbc",
          "pool-jca/redis",
          "pool-jca/adapter",
          "pool-jca/rar",
          "pool-jca/health",
          "pool-jca/spring-data-redis",
          "pool-jca/jedis",
          "pool-jca/micrometer",
          "pool-jca/opentelemetry",
          "pool-jca/spring-boot-starter",
          "pool-ejb",
          "ear/console",
          "ear/example");

  static final JavaClasses CLASSES =
      new ClassFileImporter().importPaths(MODULES.stream().map(Product::classesOf).toList());

  private Product() {}

  /** The adapter's jar is shaded, so only this folder has HK2 under the names in the source. */
  static Path classesOf(String module) {
    return Project.ROOT.resolve(module).resolve("target/classes");
  }
}
