package io.cistern.jdbc.internal.driver;

import static java.util.Objects.requireNonNull;

import io.cistern.Endpoint;
import io.cistern.SettingsException;
import io.cistern.internal.connect.Secrets;
import io.cistern.internal.connect.UnknownKeyException;
import io.cistern.internal.connect.UserClasses;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.dialect.Dialect;
import io.cistern.jdbc.internal.dialect.Dialects;
import io.cistern.jdbc.internal.dialect.DriverOptions;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import javax.sql.CommonDataSource;
import javax.sql.DataSource;
import javax.sql.XADataSource;
import org.jspecify.annotations.Nullable;

/** Opens physical connections, through a driver or a data source class. */
public final class ConnectionSource implements AutoCloseable {
  private static final Pattern LOGIN_IN_URL =
      Pattern.compile("(?i)[?&;:(,]\\s*(user(name)?|password)\\s*=|://[^/?;]*@");

  /** A login may take this long where borrowers wait forever. */
  private static final long LONGEST_LOGIN_MILLIS = TimeUnit.MINUTES.toMillis(10);

  private final JdbcSettings settings;
  private final @Nullable DriverPath driverPath;
  private final ClassLoader loader;
  private final AtomicBoolean closed = new AtomicBoolean();
  private final @Nullable DataSourceClass dataSourceClass;
  private final Drivers drivers;
  private final Secrets secrets;
  private final InMemoryDatabases inMemory = new InMemoryDatabases();

  /** The dialects of the databases that the pool has tried. Its tenants may have several. */
  private final Set<Dialect> dialects = ConcurrentHashMap.newKeySet();

  private volatile long loginMillis;

  /**
   * Finds the driver, without connecting.
   *
   * @throws SettingsException if there is none, or its properties cannot be set
   */
  public ConnectionSource(
      JdbcSettings settings, ClassLoader loader, boolean preferXa, Secrets secrets) {
    this.settings = settings;
    this.secrets = secrets;
    reconfigure(settings);
    String path = settings.driverPath();
    driverPath = path == null ? null : DriverPath.open(settings.poolName(), path);
    this.loader = driverPath != null ? driverPath : loader;
    try {
      UserClasses classes = new UserClasses(settings.poolName(), this.loader);
      String className = settings.dataSourceClassName();
      drivers =
          new Drivers(classes, className == null ? settings.driverClassName() : null, secrets);
      dataSourceClass =
          className == null ? null : new DataSourceClass(classes, className, preferXa);
      String url = settings.url();
      String sample =
          url == null
              ? null
              : url.replace(PoolSettings.KEY_PLACEHOLDER, "1")
                  .replace(JdbcSettings.HOST_PLACEHOLDER, "localhost");
      if (dataSourceClass != null) {
        dataSourceClass.configure(sample, settings.connectionProperties());
      } else if (sample != null) {
        drivers.forUrl(sample);
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  public boolean isXa() {
    return dataSourceClass != null && dataSourceClass.isXa();
  }

  /** Takes the settings that can change while the pool runs. */
  public void reconfigure(PoolSettings live) {
    // A slow login is still of use as long as a borrower may be waiting for it.
    long wait =
        live.maxWaitMillis() < 0
            ? LONGEST_LOGIN_MILLIS
            : Math.min(live.maxWaitMillis(), LONGEST_LOGIN_MILLIS);
    loginMillis = Math.max(wait, Math.min(live.connectTimeoutMillis(), Integer.MAX_VALUE / 4) * 2);
  }

  /** Finds the dialect of a URL, or of the data source class if there is no URL. */
  public Dialect dialectOf(@Nullable String url) {
    return Dialects.of(
        url != null ? url : urlProperty(settings.connectionProperties()),
        settings.dataSourceClassName());
  }

  /**
   * Opens a connection.
   *
   * @param host what stands for {@code {host}} in the URL
   */
  public Physical open(Endpoint endpoint, JdbcKey key, @Nullable String host) throws SQLException {
    String url = endpoint.url();
    if (url != null && host != null) {
      url = url.replace(JdbcSettings.HOST_PLACEHOLDER, host);
    }
    // Nothing may override a borrower's own login.
    if (key.username() != null && url != null && LOGIN_IN_URL.matcher(url).find()) {
      throw new SettingsException(
          settings.poolName(),
          "getConnection(user, password) needs a url without a login, which drivers would use instead. Move it to username and password");
    }

    Thread thread = Thread.currentThread();
    ClassLoader previous = thread.getContextClassLoader();
    // Drivers find their plug-ins through the context class loader, and their threads inherit that
    // loader.
    thread.setContextClassLoader(loader);
    try {
      Physical physical = open(endpoint, new Origin(key, host, url));
      dialects.add(physical.dialect());
      return physical;
    } finally {
      thread.setContextClassLoader(previous);
    }
  }

  /** Whether a failed {@link #open} is a considered "no", so that trying again is futile. */
  public boolean isRefusal(Throwable failure) {
    return failure instanceof UnknownKeyException
        || failure instanceof SettingsException
        || (failure instanceof SQLException sql
            && dialects.stream().anyMatch(dialect -> dialect.isRefusal(sql))
            && !isServerFull(sql));
  }

  public boolean isServerFull(Throwable failure) {
    return failure instanceof SQLException sql
        && dialects.stream().anyMatch(dialect -> dialect.isServerFull(sql));
  }

  private Physical open(Endpoint endpoint, Origin origin) throws SQLException {
    Map<String, String> properties = new TreeMap<>(settings.connectionProperties());
    String url = origin.url;
    if (url == null && dataSourceClass != null) {
      url = urlProperty(properties);
      properties.keySet().removeIf("url"::equalsIgnoreCase);
    }
    Dialect dialect = dialectOf(url);
    dialects.add(dialect);
    Driver driver = dataSourceClass == null ? driverFor(url) : null;
    Class<?> type = driver != null ? driver.getClass() : requireNonNull(dataSourceClass).type();
    DriverOptions options =
        new DriverOptions(
            type, url, properties, loginMillis, inMemory.nameFor(origin.key.tenant()));
    dialect.addDefaults(options);
    InMemoryDatabases.Opener opener =
        () ->
            driver != null
                ? open(driver, endpoint, dialect, options, origin)
                : open(requireNonNull(dataSourceClass), endpoint, dialect, options, origin);
    if (options.endsWithLastConnection()) {
      inMemory.keep(requireNonNull(options.url()), opener);
    }
    return opener.open();
  }

  private static @Nullable String urlProperty(Map<String, String> properties) {
    return properties.entrySet().stream()
        .filter(property -> property.getKey().equalsIgnoreCase("url"))
        .map(Map.Entry::getValue)
        .findFirst()
        .orElse(null);
  }

  private Driver driverFor(@Nullable String url) {
    if (url == null) {
      throw new SettingsException(
          settings.poolName(), "url is not set, and the keyResolver gave none");
    }
    return drivers.forUrl(url);
  }

  private Physical open(
      Driver driver, Endpoint endpoint, Dialect dialect, DriverOptions options, Origin origin)
      throws SQLException {
    Properties all = new Properties();
    all.putAll(options.properties());
    Optional.ofNullable(endpoint.username()).ifPresent(user -> all.put("user", user));
    Optional.ofNullable(endpoint.password()).ifPresent(password -> all.put("password", password));
    Connection connection = driver.connect(options.url(), all);
    if (connection == null) {
      throw new SettingsException(
          settings.poolName(),
          driver.getClass().getName()
              + " does not take url "
              + Texts.quote(secrets.mask(String.valueOf(endpoint.url()))));
    }
    return Physical.of(connection, dialect, options, origin);
  }

  private Physical open(
      DataSourceClass type,
      Endpoint endpoint,
      Dialect dialect,
      DriverOptions options,
      Origin origin)
      throws SQLException {
    Map<String, String> properties = options.properties();
    CommonDataSource source = type.configure(options.url(), properties);
    String user =
        endpoint.username() != null
            ? endpoint.username()
            : endpoint.password() != null ? properties.get("user") : null;
    String password =
        endpoint.password() != null ? endpoint.password() : properties.get("password");
    if (!type.isXa()) {
      DataSource plain = (DataSource) source;
      return Physical.of(
          user == null ? plain.getConnection() : plain.getConnection(user, password),
          dialect,
          options,
          origin);
    }
    XADataSource xaSource = (XADataSource) source;
    return Physical.of(
        user == null ? xaSource.getXAConnection() : xaSource.getXAConnection(user, password),
        dialect,
        options,
        origin);
  }

  @Override
  public void close() {
    inMemory.close();
    if (driverPath != null && closed.compareAndSet(false, true)) {
      driverPath.release();
    }
  }
}
