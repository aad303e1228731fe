package io.cistern.test;

import java.sql.Driver;
import java.sql.DriverPropertyInfo;
import java.util.Properties;
import java.util.logging.Logger;

/** The parts of a stub driver that no test cares about. A subclass only connects. */
public abstract class AbstractDriver implements Driver {
  private final String urlPrefix;

  protected AbstractDriver(String urlPrefix) {
    this.urlPrefix = urlPrefix;
  }

  @Override
  public final boolean acceptsURL(String url) {
    return url.startsWith(urlPrefix);
  }

  @Override
  public final DriverPropertyInfo[] getPropertyInfo(String url, Properties info) {
    return new DriverPropertyInfo[0];
  }

  @Override
  public final int getMajorVersion() {
    return 1;
  }

  @Override
  public final int getMinorVersion() {
    return 0;
  }

  @Override
  public final boolean jdbcCompliant() {
    return false;
  }

  @Override
  public final Logger getParentLogger() {
    return Logger.getGlobal();
  }
}
