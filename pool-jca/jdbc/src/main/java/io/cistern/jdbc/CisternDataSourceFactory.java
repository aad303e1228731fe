package io.cistern.jdbc;

import io.cistern.internal.jndi.TomcatResources;
import io.cistern.internal.settings.ResourceAttributes;
import io.cistern.jdbc.internal.config.JdbcSettings;
import java.util.Hashtable;
import java.util.Map;
import javax.naming.Context;
import javax.naming.Name;
import javax.naming.NamingException;
import javax.naming.spi.ObjectFactory;
import org.jspecify.annotations.Nullable;

/**
 * The {@code factory} of a Tomcat {@code <Resource>} that is a {@link CisternDataSource}. The
 * attributes may be Cistern's, DBCP's or Tomcat JDBC's. Thread-safe.
 */
public final class CisternDataSourceFactory implements ObjectFactory {
  /** Tomcat calls this constructor. */
  public CisternDataSourceFactory() {}

  /**
   * Starts the resource's pool, which closes when its application or Tomcat stops.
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
    return TomcatResources.start(reference, name, context, CisternDataSourceFactory::start);
  }

  private static CisternDataSource start(String name, Map<String, String> attributes) {
    CisternDataSource pool = new CisternDataSource();
    new ResourceAttributes(JdbcSettings.class, name, attributes)
        .withoutMistakes()
        .settings()
        .forEach(pool.settings::put);
    pool.start();
    return pool;
  }
}
