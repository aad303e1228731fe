package io.cistern.spring.boot.internal;

import java.beans.PropertyDescriptor;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ClassUtils;

/** The JDBC pools that Spring Boot can make, in the order in which it prefers them. */
enum BootPool {
  HIKARI("hikari", "com.zaxxer.hikari.HikariDataSource"),
  TOMCAT("tomcat", "org.apache.tomcat.jdbc.pool.DataSource"),
  DBCP2("dbcp2", "org.apache.commons.dbcp2.BasicDataSource"),
  ORACLE_UCP("oracleucp", "oracle.ucp.jdbc.PoolDataSourceImpl");

  final String prefix;
  private final String className;

  BootPool(String name, String className) {
    prefix = "spring.datasource." + name;
    this.className = className;
  }

  /**
   * Returns the properties that would be in effect below the prefix without the starter, in any
   * letter case. There are none unless Spring Boot would have chosen this pool.
   */
  Set<String> propertiesInEffect(@Nullable ClassLoader loader) {
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    BootPool chosen =
        Stream.of(values())
            .filter(pool -> ClassUtils.isPresent(pool.className, loader))
            .findFirst()
            .orElse(null);
    if (chosen == this) {
      for (PropertyDescriptor property :
          BeanUtils.getPropertyDescriptors(ClassUtils.resolveClassName(className, loader))) {
        names.add(property.getName());
      }
    }
    return names;
  }
}
