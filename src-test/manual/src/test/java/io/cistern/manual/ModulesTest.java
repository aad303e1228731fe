package io.cistern.manual;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathFactory;
import javax.xml.xpath.XPathNodes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.w3c.dom.Document;

/** What each Maven module may depend on. */
class ModulesTest {
  private static final DescribedPredicate<JavaClass> ALWAYS_ALLOWED =
      resideInAnyPackage("java..", "org.jspecify..")
          .and(DescribedPredicate.not(resideInAnyPackage("java.sql..")));

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
      pool-mbeans      ; none
      pool-jca/codegen ; none
      pool-jca/core    ; mbeans
      pool-jca/jdbc    ; core codegen
      pool-jca/redis   ; core codegen
      pool-jca/adapter ; core jdbc redis codegen
      pool-jca/rar     ; adapter
      pool-jca/health  ; none
      pool-jca/spring-data-redis   ; redis
      pool-jca/jedis               ; redis
      pool-jca/micrometer          ; core
      pool-jca/opentelemetry       ; core
      pool-jca/spring-boot-starter ; jdbc redis spring-data-redis micrometer opentelemetry
      pool-ejb         ; mbeans
      ear/console      ; mbeans ejb
      ear/example      ; jdbc redis
      """)
  void pomDependenciesPointOneWay(String module, String allowed) throws Exception {
    assertThat(
            select(
                module,
                "//dependencies/dependency[groupId='io.cistern'][not(scope='test')]/artifactId"))
        .isSubsetOf(Stream.of(allowed.split(" ", -1)).map(name -> "cistern-" + name).toList());
  }

  /** Beside these packages, a module may use its own classes and {@code java.*} other than JDBC. */
  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
      pool-mbeans      ; javax.management..
      pool-jca/codegen ; javax.annotation.processing javax.lang.model.. javax.tools \
                         com.palantir.javapoet
      pool-jca/core    ; io.cistern.mbeans javax.management.. javax.naming jdk.jfr \
                         com.google.errorprone.annotations..
      pool-jca/jdbc    ; io.cistern io.cistern.internal.. io.cistern.mbeans \
                         java.sql javax.naming.. javax.sql javax.transaction.xa
      pool-jca/redis   ; io.cistern io.cistern.internal.. io.cistern.mbeans \
                         io.lettuce.. io.netty.. reactor.. org.reactivestreams jakarta.json.. \
                         javax.naming.. javax.net.ssl
      pool-jca/adapter ; io.cistern io.cistern.internal.. io.cistern.mbeans io.cistern.jdbc.. \
                         io.cistern.redis.. io.lettuce.. java.sql javax.. jakarta.. \
                         org.glassfish.hk2.. org.jvnet.hk2.. javassist..
      pool-jca/rar     ; io.cistern.internal.settings io.cistern.*.internal.config
      pool-jca/health  ; javax.management.. jakarta.enterprise.. org.eclipse.microprofile.health
      pool-jca/spring-data-redis   ; io.cistern.redis io.cistern.redis.internal.logical \
                                     io.lettuce.. org.springframework..
      pool-jca/jedis               ; io.cistern.redis io.cistern.redis.internal.logical \
                                     io.lettuce.. redis.clients.jedis..
      pool-jca/micrometer          ; io.cistern io.cistern.mbeans io.micrometer..
      pool-jca/opentelemetry       ; io.cistern io.cistern.mbeans io.opentelemetry.api..
      pool-jca/spring-boot-starter ; io.cistern.. org.springframework.. io.lettuce.core.. \
                                     io.micrometer.. io.opentelemetry.api reactor.core.publisher \
                                     java.sql javax.sql
      pool-ejb         ; io.cistern.mbeans javax.management.. jakarta..
      ear/console      ; io.cistern.mbeans io.cistern.ejb jakarta..
      ear/example      ; io.cistern io.cistern.jdbc io.cistern.redis io.lettuce.core \
                         java.sql javax.. jakarta..
      """)
  void classesUseOnlyTheirModulesDependencies(String module, String allowed) {
    String folder = Product.classesOf(module).toUri().getPath();
    DescribedPredicate<JavaClass> own =
        describe(
            "in " + module,
            type ->
                type.getBaseComponentType()
                    .getSource()
                    .map(source -> source.getUri().getPath())
                    .filter(path -> path.startsWith(folder))
                    .isPresent());
    classes()
        .that(own)
        .should()
        .onlyDependOnClassesThat(
            own.or(ALWAYS_ALLOWED).or(resideInAnyPackage(allowed.split(" +", -1))))
        .check(Product.CLASSES);
  }

  @Test
  void bomHasTheProjectsVersionAndEveryLibrary() throws Exception {
    assertThat(select("pool-jca/bom", "/project/version"))
        .isEqualTo(select(".", "/project/version"));
    List<String> managed = select("pool-jca/bom", "//dependency/artifactId");
    for (String module :
        List.of("pool-mbeans", "pool-jca/core", "pool-jca/jdbc", "pool-jca/redis", "pool-ejb")) {
      assertThat(managed).containsAll(select(module, "/project/artifactId"));
    }
  }

  private static List<String> select(String module, String path) throws Exception {
    Document pom =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(Project.ROOT.resolve(module).resolve("pom.xml").toFile());
    List<String> texts = new ArrayList<>();
    XPathFactory.newInstance()
        .newXPath()
        .evaluateExpression(path, pom, XPathNodes.class)
        .forEach(node -> texts.add(node.getTextContent()));
    return texts;
  }
}
