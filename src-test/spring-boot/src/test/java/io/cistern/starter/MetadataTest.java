package io.cistern.starter;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.internal.settings.Definition;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.redis.internal.config.RedisSettings;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.Collections;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.configurationmetadata.ConfigurationMetadataProperty;
import org.springframework.boot.configurationmetadata.ConfigurationMetadataRepositoryJsonBuilder;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;

/** Reads the starter's metadata with the library that IDEs use. */
class MetadataTest {
  private static Map<String, ConfigurationMetadataProperty> properties;

  @BeforeAll
  static void read() throws IOException {
    ConfigurationMetadataRepositoryJsonBuilder builder =
        ConfigurationMetadataRepositoryJsonBuilder.create();
    ClassLoader loader = MetadataTest.class.getClassLoader();
    for (URL file :
        Collections.list(loader.getResources("META-INF/spring-configuration-metadata.json"))) {
      try (InputStream json = file.openStream()) {
        builder.withJsonResource(json);
      }
    }
    properties = builder.build().getAllProperties();
  }

  @Test
  void everySettingIsThereAndEveryTimeIsADuration() {
    Map<String, Class<? extends PoolSettings>> pools =
        Map.of("cistern.jdbc.", JdbcSettings.class, "cistern.redis.", RedisSettings.class);
    pools.forEach(
        (prefix, settings) -> {
          for (Definition setting : Definition.allOf(settings)) {
            String key = prefix + DataObjectPropertyName.toDashedForm(setting.name());
            assertThat(properties.get(key).getDescription()).as(key).isNotBlank();
            assertThat(properties.get(key).getType().equals("java.time.Duration"))
                .as(key)
                .isEqualTo(key.matches(".*-(millis|timeout)"));
          }
        });
  }

  @Test
  void defaultsAreThoseInForce() {
    assertThat(properties.get("cistern.jdbc.max-total").getDefaultValue()).isEqualTo(10);
    assertThat(properties.get("cistern.redis.max-total").getDefaultValue()).isEqualTo(-1);
    assertThat(properties.get("cistern.jdbc.max-wait-millis").getDefaultValue())
        .isEqualTo("30000ms");
    assertThat(properties.get("cistern.jdbc.validation-query-timeout").getDefaultValue())
        .isEqualTo("5s");
  }
}
