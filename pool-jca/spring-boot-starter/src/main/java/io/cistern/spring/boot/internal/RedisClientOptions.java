package io.cistern.spring.boot.internal;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.SslOptions;
import io.lettuce.core.cluster.ClusterClientOptions;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.data.redis.autoconfigure.DataRedisProperties;
import org.springframework.boot.data.redis.autoconfigure.LettuceClientOptionsBuilderCustomizer;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.connection.RedisClusterConfiguration;

/** What an application asks of Lettuce that is none of the pool's settings. */
public final class RedisClientOptions {
  private RedisClientOptions() {}

  /** Returns what applies the SSL bundle, the limit on redirects and the application's options. */
  public static Consumer<ClientOptions.Builder> read(
      ApplicationContext context, DataRedisProperties spring, DataRedisConnectionDetails details) {
    SslBundle bundle = details.getSslBundle();
    SslOptions tls = bundle == null ? SslOptions.create() : tlsOf(bundle);
    Integer maxRedirects = maxRedirects(context, spring);
    List<LettuceClientOptionsBuilderCustomizer> customizers =
        context
            .getBeanProvider(LettuceClientOptionsBuilderCustomizer.class)
            .orderedStream()
            .toList();
    return options -> {
      options.sslOptions(tls);
      if (maxRedirects != null && options instanceof ClusterClientOptions.Builder cluster) {
        cluster.maxRedirects(maxRedirects);
      }
      customizers.forEach(customizer -> customizer.customize(options));
    };
  }

  /** Reads a name in any of Spring Boot's spellings. A subnet or a pattern may follow a colon. */
  static ReadFrom readFrom(String text) {
    String[] parts = text.split(":", 2);
    parts[0] = parts[0].replaceAll("[-_\\s]", "").toLowerCase(Locale.ROOT);
    try {
      return ReadFrom.valueOf(String.join(":", parts));
    } catch (IllegalArgumentException e) {
      throw new UnusablePropertyException(
          "spring.data.redis.lettuce.read-from", String.valueOf(e.getMessage()));
    }
  }

  private static @Nullable Integer maxRedirects(
      ApplicationContext context, DataRedisProperties spring) {
    RedisClusterConfiguration bean =
        context.getBeanProvider(RedisClusterConfiguration.class).getIfAvailable();
    if (bean != null) {
      return bean.getMaxRedirects();
    }
    DataRedisProperties.Cluster cluster = spring.getCluster();
    return cluster == null ? null : cluster.getMaxRedirects();
  }

  private static SslOptions tlsOf(SslBundle bundle) {
    SslOptions.Builder tls =
        SslOptions.builder()
            .keyManager(bundle.getManagers().getKeyManagerFactory())
            .trustManager(bundle.getManagers().getTrustManagerFactory());
    String[] ciphers = bundle.getOptions().getCiphers();
    if (ciphers != null) {
      tls.cipherSuites(ciphers);
    }
    String[] protocols = bundle.getOptions().getEnabledProtocols();
    if (protocols != null) {
      tls.protocols(protocols);
    }
    return tls.build();
  }
}
