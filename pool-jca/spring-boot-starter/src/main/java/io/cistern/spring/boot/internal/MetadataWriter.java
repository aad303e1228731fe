package io.cistern.spring.boot.internal;

import static java.util.Objects.requireNonNull;
import static org.springframework.boot.context.properties.bind.DataObjectPropertyName.toDashedForm;

import io.cistern.internal.settings.Definition;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.redis.internal.config.RedisSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.util.ClassUtils;

/** Writes the configuration metadata that IDEs read, from the settings' definitions. */
public final class MetadataWriter {
  private MetadataWriter() {}

  /** Takes the file to write. */
  public static void main(String[] arguments) throws IOException {
    List<String> properties = new ArrayList<>();
    properties.add(enabled(JdbcPoolProperties.PREFIX, "Whether the DataSource is Cistern's."));
    properties.addAll(settings(JdbcPoolProperties.PREFIX, JdbcSettings.class, Map.of()));
    properties.add(
        enabled(RedisPoolProperties.PREFIX, "Whether the RedisConnectionFactory is Cistern's."));
    properties.addAll(
        settings(RedisPoolProperties.PREFIX, RedisSettings.class, RedisPoolProperties.DEFAULTS));
    properties.add(
        enabled("cistern.metrics", "Whether the pools report to Micrometer and OpenTelemetry."));

    Path target = Path.of(arguments[0]);
    Files.createDirectories(requireNonNull(target.getParent()));
    Files.writeString(target, "{\"properties\": [\n" + String.join(",\n", properties) + "\n]}\n");
  }

  private static String enabled(String prefix, String description) {
    return property(prefix + ".enabled", Boolean.class.getName(), description, "true");
  }

  private static List<String> settings(
      String prefix, Class<? extends PoolSettings> type, Map<String, String> defaults) {
    List<String> properties = new ArrayList<>();
    for (Definition definition : Definition.allOf(type)) {
      String fallback = defaults.getOrDefault(definition.name(), definition.setting().fallback());
      ChronoUnit unit = definition.unit();
      String suffix =
          unit == null || fallback.isEmpty() ? "" : unit == ChronoUnit.SECONDS ? "s" : "ms";
      properties.add(
          property(
              prefix + "." + toDashedForm(definition.name()),
              typeOf(definition),
              definition.setting().doc().replace("`", ""),
              fallback + suffix));
    }
    return properties;
  }

  private static String typeOf(Definition definition) {
    if (definition.unit() != null) {
      return Duration.class.getName();
    }
    return definition.type() == Map.class
        ? "java.util.Map<java.lang.String,java.lang.String>"
        : ClassUtils.resolvePrimitiveIfNecessary(definition.type()).getName();
  }

  private static String property(String name, String type, String description, String fallback) {
    String value = fallback.matches("true|false|-?\\d+") ? fallback : quote(fallback);
    return "  {\"name\": %s, \"type\": %s, \"description\": %s%s}"
        .formatted(
            quote(name),
            quote(type),
            quote(description),
            fallback.isEmpty() ? "" : ", \"defaultValue\": " + value);
  }

  private static String quote(String text) {
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", " ") + '"';
  }
}
