package io.cistern.manual;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What each package may depend on. */
class PackagesTest {
  /** The exceptions are the types in Lettuce's API signatures and its API for custom commands. */
  private static final DescribedPredicate<JavaClass> LETTUCE_INTERNALS =
      resideInAnyPackage(
              "io.netty..",
              "io.lettuce.core.internal..",
              "io.lettuce.core.protocol..",
              "io.lettuce.core.resource..")
          .or(
              nameMatching(
                  "io\\.lettuce\\..*(Impl|Endpoint|\\.AbstractRedis\\w*Commands"
                      + "|\\.ConnectionBuilder|\\.ClusterPushHandler)"))
          .and(
              not(
                  nameMatching(
                      "io\\.lettuce\\..*\\.(ClientResources|RedisCommand|Command|AsyncCommand"
                          + "|CommandArgs|CommandType|ProtocolKeyword|ConnectionIntent)")));

  /**
   * A package may use only the packages to its right. Packages that a comma joins do not use each
   * other, and a dot stands for the parent package itself.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
      io.cistern.internal         ; management, jndi > engine, connect > runtime, settings, stats > text
      io.cistern.jdbc.internal    ; . > logical > handle > failover > session, budget \
                                    > driver > config, dialect > sql
      io.cistern.redis.internal   ; . > template, logical > pubsub > multiplex > handle > topology \
                                    > connection > config > lettuce
      io.cistern.adapter.internal ; jdbc, redis > host > spi > tx > vendor
      """)
  void internalPackagesDependOneWay(String parent, String order) {
    List<String> notBelow = new ArrayList<>();
    for (String layer : order.split(">", -1)) {
      List<String> packages =
          Stream.of(layer.split(",", -1))
              .map(String::strip)
              .map(name -> name.equals(".") ? parent : parent + "." + name)
              .toList();
      notBelow.addAll(packages);
      for (String name : packages) {
        noClasses()
            .that()
            .resideInAPackage(name)
            .should()
            .dependOnClassesThat(
                resideInAnyPackage(notBelow.toArray(String[]::new))
                    .and(not(resideInAPackage(name))))
            .check(Product.CLASSES);
      }
    }
    classes()
        .that()
        .resideInAPackage(parent + "..")
        .should()
        .resideInAnyPackage(notBelow.toArray(String[]::new))
        .because("each package needs a place in the order")
        .check(Product.CLASSES);
  }

  @Test
  void internalPackagesHaveNoCycles() {
    slices()
        .matching("io.cistern.(**)")
        .should()
        .beFreeOfCycles()
        .check(Product.CLASSES.that(resideInAPackage("..internal..")));
  }

  /** Internal packages implement the API, so only the classes that start them may look back. */
  @Test
  void onlyEntryPointsOfTheApiUseInternalPackages() {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "..internal..",
            "io.cistern.adapter",
            "io.cistern.rar",
            "io.cistern.spring.redis",
            "io.cistern.jedis")
        .and()
        .haveNameNotMatching(
            ".*\\.(CisternDataSource|DataSourceSettings|CisternRedis|RedisProperties"
                + "|CisternDataSourceFactory|CisternRedisFactory|SettingsException|Cistern\\w+AutoConfiguration)(\\$.*)?")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.cistern..internal..")
        .check(Product.CLASSES);
  }

  @Test
  void onlyOnePackageTouchesTheInternalsOfLettuceAndNetty() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.cistern.redis.internal.lettuce")
        .should()
        .dependOnClassesThat(LETTUCE_INTERNALS)
        .check(Product.CLASSES);
  }

  @Test
  void onlyTheClassThatCreatesTheLocatorSeesIt() {
    assertThat(Product.CLASSES.stream())
        .filteredOn(
            type ->
                type.getDirectDependenciesFromSelf().stream()
                    .anyMatch(use -> use.getTargetClass().getName().contains(".ServiceLocator")))
        .extracting(JavaClass::getName)
        .containsExactly("io.cistern.adapter.internal.host.Services");
  }

  @Test
  void everyPackageHasANullMarkedPackageInfo() {
    assertThat(Product.CLASSES.stream().map(JavaClass::getPackage).distinct())
        .isNotEmpty()
        .filteredOn(found -> !found.isAnnotatedWith("org.jspecify.annotations.NullMarked"))
        .isEmpty();
  }
}
