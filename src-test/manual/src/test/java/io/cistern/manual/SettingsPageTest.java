package io.cistern.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.internal.settings.Definition;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.settings.Setting;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.redis.internal.config.RedisSettings;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The reference tables are the definitions. {@code -Dmanual.update} writes them anew. */
class SettingsPageTest {
  private static final String START =
      "<!-- The rest of this page is written from the definitions by SettingsPageTest. -->\n";

  @Test
  void theReferenceIsWhatTheCodeDefines() throws IOException {
    Path page = Project.ROOT.resolve("docs/settings.md");
    String text = Files.readString(page).replace("\r\n", "\n");
    String expected =
        text.substring(0, text.indexOf(START))
            + START
            + section("Every pool", PoolSettings.class)
            + section("JDBC only", JdbcSettings.class)
            + section("Redis only", RedisSettings.class);
    if (Boolean.getBoolean("manual.update")) {
      text = Files.readString(Files.writeString(page, expected));
    }
    assertThat(text).as("Run the test with -Dmanual.update").isEqualTo(expected);
  }

  private static String section(String title, Class<? extends PoolSettings> type) {
    Set<String> own =
        Arrays.stream(type.getDeclaredMethods()).map(Method::getName).collect(Collectors.toSet());
    StringBuilder section =
        new StringBuilder(
            "\n## "
                + title
                + "\n\n| Name | Default | Live | Meaning | Also called |\n|---|---|---|---|---|\n");
    for (Definition definition : Definition.allOf(type)) {
      Setting setting = definition.setting();
      if (own.contains(definition.name())) {
        section
            .append(
                String.join(
                    " | ",
                    "| `" + definition.name() + "`",
                    setting.fallback(),
                    setting.live() ? "yes" : "",
                    setting.doc(),
                    code(Arrays.stream(setting.aliases()).map(Setting.Alias::value))))
            .append(" |\n");
      }
    }
    Setting.Ignored ignored = type.getAnnotation(Setting.Ignored.class);
    if (ignored != null) {
      section
          .append("\nAccepted, named in one log line, and without effect: ")
          .append(code(Arrays.stream(ignored.value())))
          .append(".\n");
    }
    return section.toString();
  }

  private static String code(Stream<String> names) {
    return names.map(name -> "`" + name + "`").collect(Collectors.joining(", "));
  }
}
