package io.cistern.manual;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ModulesTest {
  private static final Pattern OWN_DEPENDENCY =
      Pattern.compile(
          "<dependency>\\s*<groupId>io.cistern</groupId>\\s*<artifactId>cistern-([\\w-]+)<");
  private static final Pattern IMPORT = Pattern.compile("(?m)^import (?:static )?([\\w.]+);");

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
      pool-mbeans      ; none                      ; (?!java\\.|org\\.jspecify|javax\\.management).*
      pool-jca/codegen ; none                      ; io\\.cistern\\.(?!codegen).*
      pool-jca/core    ; mbeans                    ; (javax?\\.sql|jakarta|io\\.lettuce|io\\.netty).*
      pool-jca/jdbc    ; core codegen              ; (jakarta|io\\.lettuce).*
      pool-jca/redis   ; core codegen              ; (javax?\\.sql|jakarta\\.(?!json)).*
      pool-jca/adapter ; core jdbc redis codegen   ; (org\\.jboss|com\\.ibm|fish\\.payara).*
      pool-ejb         ; mbeans                    ; io\\.cistern\\.(internal|jdbc|redis).*
      ear/console      ; mbeans ejb                ; io\\.cistern\\.(internal|jdbc|redis).*
      """)
  void dependenciesPointOneWay(String module, String allowedModules, String forbiddenImports)
      throws IOException {
    String pom =
        Files.readString(Project.ROOT.resolve(module).resolve("pom.xml"))
            .replaceAll("(?s)<dependency>((?!</dependency>).)*<scope>test</scope>", "");
    assertThat(OWN_DEPENDENCY.matcher(pom).results().map(found -> found.group(1)))
        .isSubsetOf(allowedModules.split(" ", -1));
    List<Path> sources = Project.files(module + "/src/main", ".java");
    assertThat(sources).isNotEmpty();
    for (Path source : sources) {
      assertThat(IMPORT.matcher(Files.readString(source)).results().map(found -> found.group(1)))
          .as("%s", source)
          .noneMatch(name -> name.matches(forbiddenImports));
    }
  }
}
