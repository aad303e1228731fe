package io.cistern.servers;

import static io.cistern.servers.app.Sql.pool;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.KeyScope;
import io.cistern.jdbc.KeyedDataSource;
import io.cistern.servers.app.Sql;
import jakarta.transaction.RollbackException;
import java.sql.SQLException;
import java.util.Map;
import javax.sql.DataSource;
import org.jboss.arquillian.container.test.api.Deployment;
import org.jboss.arquillian.junit5.container.annotation.ArquillianTest;
import org.jboss.shrinkwrap.api.spec.WebArchive;
import org.junit.jupiter.api.Test;

/** One JNDI name for the databases of two tenants. */
@ArquillianTest
class TenantTest extends InServer {
  @Deployment
  static WebArchive application() throws Exception {
    return Deployments.tenants();
  }

  @Test
  void jpaWorksInTheDatabaseOfTheCurrentScope() throws Exception {
    Beans beans = Sql.lookUp("java:module/Beans");
    Map<String, String> notes = Map.of("acme", newName(), "zeta", newName());
    notes.forEach(
        (tenant, name) -> {
          try (KeyScope scope = KeyScope.open(tenant)) {
            beans.persistLate(name);
          }
        });

    for (String tenant : notes.keySet()) {
      try (KeyScope scope = KeyScope.open(tenant)) {
        notes.forEach(
            (owner, name) -> assertThat(beans.exists(name)).isEqualTo(owner.equals(tenant)));
      }
      assertThat(stored(tenant("tenants", tenant), notes.get(tenant))).isTrue();
    }
  }

  @Test
  void aCallWithoutAKeyFails() throws Exception {
    transaction().begin();
    insert(tenant("tenants", "acme"));
    assertThatThrownBy(pool("tenants")::getConnection).hasMessageContaining("needs a key");
  }

  @Test
  void twoKeysAreTwoBranchesThatCommitAsOne() throws Exception {
    DataSource acme = tenant("tenants", "acme");
    DataSource zeta = tenant("tenants", "zeta");
    transaction().begin();
    String first = insert(acme);
    String second = insert(zeta);
    assertThat(stored(acme, first)).isTrue();
    assertThat(stored(zeta, first)).isFalse();
    transaction().commit();
    assertThat(stored(acme, first)).isTrue();
    assertThat(stored(zeta, second)).isTrue();

    transaction().begin();
    String dropped = insert(acme);
    Sql.run(zeta, "insert into checked_late values (1), (1)");
    assertThatThrownBy(transaction()::commit).isInstanceOf(RollbackException.class);
    assertThat(stored(acme, dropped)).isFalse();
  }

  @Test
  void twoKeysOfAPoolThatCannotPrepareAreRefused() throws Exception {
    transaction().begin();
    String name = insert(tenant("tenantsLocal", "acme"));
    assertThatThrownBy(() -> insert(tenant("tenantsLocal", "zeta")))
        .hasMessageContaining("XADataSource");
    transaction().commit();
    assertThat(stored(tenant("tenantsLocal", "acme"), name)).isTrue();
  }

  private static DataSource tenant(String pool, String key) throws SQLException {
    return pool(pool).unwrap(KeyedDataSource.class).forKey(key);
  }
}
