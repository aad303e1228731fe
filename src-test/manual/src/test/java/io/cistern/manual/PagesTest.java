package io.cistern.manual;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PagesTest {
  private static final Pattern EXAMPLE = Pattern.compile("(?ms)^```java\\R(.*?)^```");
  private static final Pattern IMPORT = Pattern.compile("(?m)^import .*;$");
  private static final Pattern TYPE =
      Pattern.compile("(?m)^(?:public )?(?:final )?(?:class|interface) (\\w+)");
  private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]*)(?:#([^)]*))?\\)");

  /** An example is imports followed by one whole class, or by statements. */
  @Test
  void everyJavaExampleCompiles(@TempDir Path folder) throws IOException {
    List<Path> sources = new ArrayList<>();
    for (Path page : Project.pages()) {
      for (Matcher example = EXAMPLE.matcher(Files.readString(page)); example.find(); ) {
        String code = example.group(1);
        String packageName = page.getFileName().toString().replaceAll("\\W", "_") + sources.size();
        String imports =
            IMPORT
                .matcher(code)
                .results()
                .map(found -> found.group())
                .collect(Collectors.joining("\n"));
        String body = IMPORT.matcher(code).replaceAll("");
        Matcher type = TYPE.matcher(body);
        boolean whole = type.find() && body.substring(0, type.start()).indexOf(';') < 0;
        Path source =
            Files.createDirectories(folder.resolve(packageName))
                .resolve((whole ? type.group(1) : "Example") + ".java");
        String declaration =
            whole ? body : "class Example { void run() throws Exception {\n" + body + "} }";
        sources.add(
            Files.writeString(
                source, "package " + packageName + ";\n" + imports + "\n" + declaration));
      }
    }
    assertThat(sources).isNotEmpty();

    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    StringWriter errors = new StringWriter();
    try (StandardJavaFileManager files =
        compiler.getStandardFileManager(null, null, java.nio.charset.StandardCharsets.UTF_8)) {
      boolean compiled =
          compiler
              .getTask(
                  errors,
                  files,
                  null,
                  List.of("-proc:none", "-d", folder.toString()),
                  null,
                  files.getJavaFileObjectsFromPaths(sources))
              .call();
      assertThat(compiled).as("%s", errors).isTrue();
    }
  }

  @Test
  void everyLinkLeadsToAFileAndAHeading() throws IOException {
    for (Path page : Project.pages()) {
      for (Matcher link = LINK.matcher(Files.readString(page)); link.find(); ) {
        Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
        assertThat(target).as("%s in %s", link.group(), page).exists();
        if (link.group(2) != null) {
          assertThat(anchors(target)).as("%s in %s", link.group(), page).contains(link.group(2));
        }
      }
    }
  }

  private static List<String> anchors(Path page) throws IOException {
    return Files.readAllLines(page).stream()
        .filter(line -> line.startsWith("#"))
        .map(
            line ->
                line.replaceAll("[^\\w -]", "").strip().replace(' ', '-').toLowerCase(Locale.ROOT))
        .toList();
  }
}
