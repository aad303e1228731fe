package io.cistern.jdbc.internal.driver;

import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Collections;

/**
 * Takes a {@link DriverPath}'s drivers out of DriverManager, which would keep them loaded forever.
 * DriverManager lets only code that can see a driver do that, so this class is defined a second
 * time in the driver's loader, and may use nothing but the JDK.
 */
public final class DriverUnloader {
  private DriverUnloader() {}

  public static void deregisterOwnDrivers() throws SQLException {
    // Listing makes this loader load any driver that another loader also has, and such a driver
    // then registers itself. A second round finds those drivers.
    for (int round = 0; round < 2; round++) {
      for (Driver driver : Collections.list(DriverManager.getDrivers())) {
        if (driver.getClass().getClassLoader() == DriverUnloader.class.getClassLoader()) {
          DriverManager.deregisterDriver(driver);
        }
      }
    }
  }
}
