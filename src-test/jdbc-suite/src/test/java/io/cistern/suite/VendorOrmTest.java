package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.test.TdsStub;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Inheritance;
import jakarta.persistence.InheritanceType;
import jakarta.persistence.LockModeType;
import jakarta.persistence.ParameterMode;
import jakarta.persistence.PersistenceConfiguration;
import jakarta.persistence.Version;
import jakarta.persistence.spi.PersistenceProvider;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import oracle.jdbc.OracleConnection;
import org.eclipse.persistence.internal.sessions.DatabaseSessionImpl;
import org.eclipse.persistence.platform.database.oracle.Oracle19Platform;
import org.eclipse.persistence.platform.server.ServerPlatformBase;
import org.eclipse.persistence.sessions.DatabaseLogin;
import org.eclipse.persistence.sessions.DatabaseSession;
import org.eclipse.persistence.sessions.ExternalTransactionController;
import org.hibernate.jpa.HibernatePersistenceProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Runs Hibernate and EclipseLink with their dialects for SQL Server, Oracle and Db2. No server runs
 * their SQL, but the pool reads all of it.
 */
class VendorOrmTest extends VendorFixture {
  @Entity(name = "Animal")
  @Inheritance(strategy = InheritanceType.JOINED)
  public static class Animal {
    @Id
    @GeneratedValue(strategy = GenerationType.SEQUENCE)
    Long id;

    @Version int version;
    String name = "Rex";
  }

  @Entity(name = "Dog")
  public static class Dog extends Animal {
    int tricks;
  }

  @Entity(name = "Visit")
  public static class Visit {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    Long id;

    String[] notes = {"a"};
  }

  private final TdsStub stub = TdsStub.start();
  private final StandInDriver.Script standIn = StandInDriver.newScript();
  private String database = "oracle";

  VendorOrmTest() {
    standIn.on("SELECT 'PARAMETER '", sql -> List.of(List.of("SCHEMA", "APP")));
    standIn.on("SELECT 'SCHEMA'", sql -> List.of(List.of("SCHEMA", "APP")));
  }

  @AfterEach
  void stopStub() throws IOException {
    stub.close();
  }

  @Override
  List<String> address() {
    return database.equals("sqlserver")
        ? List.of("url=" + stub.url(), "password=" + TdsStub.PASSWORD)
        : List.of(
            "url=jdbc:" + database + ":x", "driverClassName=" + StandInDriver.class.getName());
  }

  /**
   * The last column is a part of the dialect's own SQL, which shows that the dialect was in use.
   */
  @ParameterizedTest
  @CsvSource({
    "sqlserver, Microsoft SQL Server, 16, updlock",
    "oracle, Oracle, 19, for update",
    "oracle, Oracle, 23, for update",
    "db2, DB2/LINUXX8664, 12, keep update locks"
  })
  void nothingThatHibernateSendsCostsAConnection(
      String database, String product, String version, String ownSql) {
    check(
        database,
        new HibernatePersistenceProvider(),
        Map.of(
            "jakarta.persistence.database-product-name",
            product,
            "jakarta.persistence.database-major-version",
            version,
            "jakarta.persistence.database-minor-version",
            "1",
            "hibernate.boot.allow_jdbc_metadata_access",
            false,
            "hibernate.jdbc.batch_size",
            10),
        ownSql);
  }

  @ParameterizedTest
  @CsvSource({
    "sqlserver, SQLServer, UPDLOCK",
    "oracle, Oracle, FOR UPDATE",
    "db2, DB2, KEEP UPDATE LOCKS"
  })
  void nothingThatEclipseLinkSendsCostsAConnection(
      String database, String platform, String ownSql) {
    check(
        database,
        new org.eclipse.persistence.jpa.PersistenceProvider(),
        Map.of(
            "eclipselink.target-database", platform,
            "eclipselink.weaving", "false",
            "eclipselink.logging.level", "OFF"),
        ownSql);
  }

  private void check(
      String database, PersistenceProvider provider, Map<String, Object> options, String ownSql) {
    this.database = database;
    start();
    PersistenceConfiguration unit =
        new PersistenceConfiguration(database)
            .provider(provider.getClass().getName())
            .managedClass(Animal.class)
            .managedClass(Dog.class)
            .managedClass(Visit.class)
            .properties(options)
            .property("jakarta.persistence.nonJtaDataSource", pool)
            .property(PersistenceConfiguration.SCHEMAGEN_DATABASE_ACTION, "drop-and-create");
    try (EntityManagerFactory factory = provider.createEntityManagerFactory(unit)) {
      factory.runInTransaction(manager -> manager.persist(new Visit()));
      long resets = mbean.getSessionResetCount();
      everydayWork().forEach(factory::runInTransaction);
      assertThat(mbean.getSessionResetCount()).as("resets after everyday work").isEqualTo(resets);
      rarerWork().forEach(factory::runInTransaction);
    }
    List<String> sent =
        database.equals("sqlserver")
            ? stub.takeRequests().stream().map(TdsStub.Request::sql).toList()
            : standIn.sent;
    assertThat(sent).anyMatch(sql -> sql.contains(ownSql));
    assertThat(stub.logins() + standIn.logins.get()).isEqualTo(1);
  }

  private static List<Consumer<EntityManager>> everydayWork() {
    return List.of(
        manager -> {
          Dog dog = new Dog();
          manager.persist(dog);
          manager.flush();
          dog.name = "Max";
          manager.flush();
          manager.remove(dog);
        },
        manager -> manager.find(Dog.class, -1L),
        manager -> manager.find(Animal.class, -1L, LockModeType.PESSIMISTIC_READ),
        manager -> manager.find(Visit.class, -1L, LockModeType.PESSIMISTIC_WRITE),
        manager ->
            manager
                .createQuery(
                    "select d from Dog d where upper(d.name) like :name escape '\\'"
                        + " and locate('a', d.name) > mod(d.tricks, 2) order by d.name",
                    Dog.class)
                .setParameter("name", "R%")
                .setFirstResult(10)
                .setMaxResults(5)
                .getResultList(),
        manager -> manager.createQuery("delete from Visit v where v.id < 0").executeUpdate());
  }

  private static List<Consumer<EntityManager>> rarerWork() {
    return List.of(
        manager -> lockWithin(manager, 0),
        manager -> lockWithin(manager, 2000),
        manager ->
            manager
                .createQuery(
                    "update Dog d set d.name = 'a', d.tricks = d.version where d.tricks > 1")
                .executeUpdate(),
        manager -> manager.createQuery("delete from Animal a where a.name = 'a'").executeUpdate(),
        manager ->
            manager
                .createStoredProcedureQuery("feed")
                .registerStoredProcedureParameter(1, String.class, ParameterMode.IN)
                .setParameter(1, "Rex")
                .execute());
  }

  private static void lockWithin(EntityManager manager, int millis) {
    manager.find(
        Visit.class,
        -1L,
        LockModeType.PESSIMISTIC_WRITE,
        Map.of("jakarta.persistence.lock.timeout", millis));
  }

  @Test
  void eclipseLinkReachesOraclesConnectionWithTheManualsServerPlatform() throws Exception {
    start();
    Oracle19Platform platform = new Oracle19Platform();
    DatabaseLogin login = new DatabaseLogin(platform);
    login.useExternalConnectionPooling();
    DatabaseSessionImpl session = new DatabaseSessionImpl(login);
    session.setServerPlatform(new UnwrappingPlatform(session));
    for (int round = 0; round < 3; round++) {
      borrow(
          connection ->
              assertThat(platform.getConnection(session, connection))
                  .isInstanceOf(OracleConnection.class));
    }
    assertThat(standIn.logins).hasValue(1);
  }

  /** The server platform that the manual gives for Oracle's arrays. */
  static final class UnwrappingPlatform extends ServerPlatformBase {
    UnwrappingPlatform(DatabaseSession session) {
      super(session);
    }

    @Override
    public Class<? extends ExternalTransactionController> getExternalTransactionControllerClass() {
      return null;
    }

    @Override
    public Connection unwrapConnection(Connection connection) {
      try {
        return connection.unwrap(OracleConnection.class);
      } catch (SQLException e) {
        throw new IllegalStateException(e);
      }
    }
  }
}
