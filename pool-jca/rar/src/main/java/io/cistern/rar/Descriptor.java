package io.cistern.rar;

import static java.util.Objects.requireNonNull;

import io.cistern.internal.settings.Definition;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.redis.internal.config.RedisSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;

/** Writes ra.xml, with a property for each setting. None has a value, so configFile can give it. */
public final class Descriptor {
  private static final String PROPERTY =
      """
      <config-property>
        <description>%s</description>
        <config-property-name>%s</config-property-name>
        <config-property-type>java.lang.String</config-property-type>
        <config-property-confidential>%s</config-property-confidential>
      </config-property>
      """;

  private Descriptor() {}

  /** Takes the template, the file to write and the version. */
  public static void main(String[] arguments) throws IOException {
    Path target = Path.of(arguments[1]);
    Files.createDirectories(requireNonNull(target.getParent()));
    Files.writeString(
        target,
        Files.readString(Path.of(arguments[0]))
            .replace("@version@", arguments[2])
            .replace("@jdbc@", properties(JdbcSettings.class))
            .replace("@redis@", properties(RedisSettings.class)));
  }

  private static String properties(Class<? extends PoolSettings> settings) {
    return Definition.allOf(settings).stream()
        .map(
            definition ->
                PROPERTY.formatted(
                    definition.setting().doc().replace("&", "&amp;").replace("<", "&lt;"),
                    definition.name(),
                    definition.setting().secret()))
        .collect(Collectors.joining())
        .indent(8)
        .stripTrailing();
  }
}
