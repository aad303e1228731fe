package io.cistern.jdbc;

import javax.sql.DataSource;

/** A data source whose one cap covers the pools of many tenants and users. */
public interface KeyedDataSource extends DataSource {
  /**
   * Returns a tenant's data source. The key takes the place of {@code {key}} in the pool's URL and
   * user name, or is given to its {@code keyResolver}. The call is cheap and opens nothing.
   *
   * @throws IllegalArgumentException if the pool has no tenants, or the text cannot be a key
   */
  DataSource forKey(String key);
}
