package io.cistern.spring.boot.internal;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.jdbc.autoconfigure.DataSourceProperties;
import org.springframework.boot.jdbc.autoconfigure.JdbcConnectionDetails;

/** The connection details that Spring Boot publishes only beside a pool of its own. */
public final class PropertiesConnectionDetails implements JdbcConnectionDetails {
  private final DataSourceProperties spring;

  public PropertiesConnectionDetails(DataSourceProperties spring) {
    this.spring = spring;
  }

  @Override
  public String getJdbcUrl() {
    return spring.determineUrl();
  }

  @Override
  public @Nullable String getUsername() {
    return spring.determineUsername();
  }

  @Override
  public @Nullable String getPassword() {
    return spring.determinePassword();
  }

  @Override
  public String getDriverClassName() {
    return spring.determineDriverClassName();
  }
}
