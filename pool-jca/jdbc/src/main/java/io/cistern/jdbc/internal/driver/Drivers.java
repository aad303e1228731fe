package io.cistern.jdbc.internal.driver;

import io.cistern.SettingsException;
import io.cistern.internal.connect.Secrets;
import io.cistern.internal.connect.UserClasses;
import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.dialect.Dialects;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** Finds the driver for a URL. */
final class Drivers {

  private final UserClasses classes;
  private final Secrets secrets;
  private final @Nullable Driver named;
  private final List<Driver> found = new CopyOnWriteArrayList<>();

  Drivers(UserClasses classes, @Nullable String className, Secrets secrets) {
    this.classes = classes;
    this.secrets = secrets;
    named =
        className == null ? null : classes.instantiate("driverClassName", className, Driver.class);
  }

  /**
   * Returns the driver that takes the URL.
   *
   * @throws SettingsException if there is none
   */
  Driver forUrl(String url) {
    if (named != null) {
      if (!accepts(named, url)) {
        throw new SettingsException(
            classes.poolName(),
            "driverClassName " + named.getClass().getName() + " does not take url " + shown(url));
      }
      return named;
    }
    return found.stream()
        .filter(driver -> accepts(driver, url))
        .findFirst()
        .orElseGet(() -> search(url));
  }

  private Driver search(String url) {
    List<Driver> candidates = provided();
    String usual = Dialects.of(url, null).driverClassName(url);
    if (usual != null && classes.loader().getResource(usual.replace('.', '/') + ".class") != null) {
      candidates.add(classes.instantiate("the driver", usual, Driver.class));
    }
    if (!(classes.loader() instanceof DriverPath)) {
      DriverManager.drivers().forEach(candidates::add);
    }
    Driver driver =
        candidates.stream()
            .filter(candidate -> accepts(candidate, url))
            .findFirst()
            .orElseThrow(
                () ->
                    new SettingsException(
                        classes.poolName(),
                        "no JDBC driver takes url "
                            + shown(url)
                            + ". Check the URL, and put the driver on the class path or name its jar in driverPath"));
    found.add(driver);
    return driver;
  }

  /** One broken driver on a server's class path must not hide the others. */
  private List<Driver> provided() {
    List<Driver> drivers = new ArrayList<>();
    Iterator<Driver> services = ServiceLoader.load(Driver.class, classes.loader()).iterator();
    for (int failures = 0; failures < 100; ) {
      try {
        if (!services.hasNext()) {
          break;
        }
        drivers.add(services.next());
      } catch (ServiceConfigurationError | LinkageError e) {
        failures++;
      }
    }
    return drivers;
  }

  private String shown(String url) {
    return Texts.quote(secrets.mask(url));
  }

  private static boolean accepts(Driver driver, String url) {
    try {
      return driver.acceptsURL(url);
    } catch (SQLException e) {
      return false;
    }
  }
}
