package io.cistern.redis;

import io.cistern.internal.jndi.TomcatResources;
import io.cistern.internal.settings.ResourceAttributes;
import io.cistern.redis.internal.config.RedisSettings;
import java.util.Hashtable;
import java.util.Map;
import javax.naming.Context;
import javax.naming.Name;
import javax.naming.NamingException;
import javax.naming.spi.ObjectFactory;
import org.jspecify.annotations.Nullable;

/**
 * The {@code factory} of a Tomcat {@code <Resource>} that is a {@link CisternRedis}. Thread-safe.
 */
public final class CisternRedisFactory implements ObjectFactory {
  /** Tomcat calls this constructor. */
  public CisternRedisFactory() {}

  /**
   * Starts the resource's pool, which closes when its application stops.
   *
   * @return null if the caller is not Tomcat's naming context
   * @throws NamingException if the settings cannot be used
   */
  @Override
  public @Nullable Object getObjectInstance(
      @Nullable Object reference,
      @Nullable Name name,
      @Nullable Context context,
      @Nullable Hashtable<?, ?> environment)
      throws NamingException {
    return TomcatResources.start(reference, name, context, CisternRedisFactory::start);
  }

  private static CisternRedis start(String name, Map<String, String> attributes) {
    CisternRedis pool = new CisternRedis();
    new ResourceAttributes(RedisSettings.class, name, attributes)
        .settings()
        .forEach(pool.settings::put);
    pool.template(); // The first call starts the pool, and so checks its settings.
    return pool;
  }
}
