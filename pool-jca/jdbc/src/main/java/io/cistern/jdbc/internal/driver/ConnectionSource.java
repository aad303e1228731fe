package io.cistern.jdbc.internal.driver;

import io.cistern.Endpoint;
import io.cistern.SettingsException;
import io.cistern.internal.connect.Secrets;
import io.cistern.internal.connect.UserClasses;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.config.JdbcSettings;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import javax.sql.CommonDataSource;
import javax.sql.DataSource;
import javax.sql.XAConnection;
import javax.sql.XADataSource;
import org.jspecify.annotations.Nullable;

/** Opens physical connections, through a driver or a data source class. */
public final class ConnectionSource implements AutoCloseable {
  private static final Pattern LOGIN_IN_URL =
      Pattern.compile("(?i)[?&;:(,]\\s*(user(name)?|password)\\s*=|://[^/?;]*@");

  private final JdbcSettings settings;
  private final @Nullable DriverPath driverPath;
  private final ClassLoader loader;
  private final AtomicBoolean closed = new AtomicBoolean();
  private final @Nullable DataSourceClass dataSourceClass;
  private final Drivers drivers;
  private final Secrets secrets;

  /**
   * Finds the driver, without connecting.
   *
   * @throws SettingsException if there is none, or its properties cannot be set
   */
  public ConnectionSource(
      JdbcSettings settings, ClassLoader loader, boolean preferXa, Secrets secrets) {
    this.settings = settings;
    this.secrets = secrets;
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
      String sample = url == null ? null : url.replace(PoolSettings.KEY_PLACEHOLDER, "1");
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

  /**
   * Opens a connection.
   *
   * @param callersLogin whether the login is a borrower's, which nothing may override
   */
  public Physical open(Endpoint endpoint, boolean callersLogin) throws SQLException {
    String url = endpoint.url();
    if (callersLogin && url != null && LOGIN_IN_URL.matcher(url).find()) {
      throw new SettingsException(
          settings.poolName(),
          "getConnection(user, password) needs a url without a login, which drivers would use instead. Move it to username and password");
    }
    Map<String, String> properties = new TreeMap<>(settings.connectionProperties());
    Thread thread = Thread.currentThread();
    ClassLoader previous = thread.getContextClassLoader();
    // Drivers find their plug-ins through it, and the threads that they start inherit it.
    thread.setContextClassLoader(loader);
    try {
      return dataSourceClass != null
          ? open(dataSourceClass, endpoint, properties)
          : open(endpoint, properties);
    } finally {
      thread.setContextClassLoader(previous);
    }
  }

  private Physical open(Endpoint endpoint, Map<String, String> properties) throws SQLException {
    String url = endpoint.url();
    if (url == null) {
      throw new SettingsException(
          settings.poolName(), "url is not set, and the keyResolver gave none");
    }
    Driver driver = drivers.forUrl(url);
    DriverDefaults defaults =
        new DriverDefaults(driver.getClass(), url, properties, settings.connectTimeoutMillis());
    Properties all = new Properties();
    all.putAll(properties);
    Optional.ofNullable(endpoint.username()).ifPresent(user -> all.put("user", user));
    Optional.ofNullable(endpoint.password()).ifPresent(password -> all.put("password", password));
    Connection connection = driver.connect(defaults.url(), all);
    if (connection == null) {
      throw new SettingsException(
          settings.poolName(),
          driver.getClass().getName() + " does not take url " + Texts.quote(secrets.mask(url)));
    }
    return new Physical(connection, null, null, defaults.addedLoginTimeout());
  }

  private Physical open(DataSourceClass type, Endpoint endpoint, Map<String, String> properties)
      throws SQLException {
    DriverDefaults defaults =
        new DriverDefaults(
            type.type(), endpoint.url(), properties, settings.connectTimeoutMillis());
    CommonDataSource source = type.configure(defaults.url(), properties);
    String user =
        endpoint.username() != null
            ? endpoint.username()
            : endpoint.password() != null ? properties.get("user") : null;
    String password =
        endpoint.password() != null ? endpoint.password() : properties.get("password");
    if (!type.isXa()) {
      DataSource plain = (DataSource) source;
      return new Physical(
          user == null ? plain.getConnection() : plain.getConnection(user, password),
          null,
          null,
          defaults.addedLoginTimeout());
    }
    XADataSource xaSource = (XADataSource) source;
    XAConnection xa =
        user == null ? xaSource.getXAConnection() : xaSource.getXAConnection(user, password);
    try {
      return new Physical(xa.getConnection(), xa, xa.getXAResource(), defaults.addedLoginTimeout());
    } catch (SQLException | RuntimeException e) {
      xa.close();
      throw e;
    }
  }

  @Override
  public void close() {
    if (driverPath != null && closed.compareAndSet(false, true)) {
      driverPath.release();
    }
  }
}
