package io.cistern.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.cistern.Credentials;
import io.cistern.CredentialsProvider;
import io.cistern.Endpoint;
import io.cistern.KeyResolver;
import io.cistern.SettingsException;
import io.cistern.internal.settings.Configuration;
import io.cistern.internal.settings.WhenExhausted;
import io.cistern.jdbc.internal.config.Isolation;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.mbeans.ObjectNames;
import java.io.IOException;
import java.io.StringReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
  private static final String URL = "url=jdbc:h2:mem:settings\n";

  @TempDir Path folder;

  static Properties properties(String text) throws IOException {
    Properties properties = new Properties();
    properties.load(new StringReader(text));
    return properties;
  }

  private JdbcSettings fromFile(String text) throws IOException {
    Path file = Files.writeString(folder.resolve("pool.properties"), text);
    return Configuration.read(JdbcSettings.class, Map.of("configFile", file.toString())).values();
  }

  @Test
  void hikariNamesKeepTheirMeanings() throws IOException {
    JdbcSettings settings =
        fromFile(
            """
        jdbcUrl=jdbc:h2:mem:x
        maximumPoolSize=20
        minimumIdle=5
        connectionTimeout=0
        validationTimeout=2500
        idleTimeout=60000
        maxLifetime=0
        keepaliveTime=30000
        leakDetectionThreshold=2000
        autoCommit=false
        readOnly=true
        transactionIsolation=TRANSACTION_REPEATABLE_READ
        connectionTestQuery=select 1
        dataSource.cachePrepStmts=true
        """);
    assertThat(
            List.of(
                settings.url(),
                settings.maxTotal(),
                settings.minIdle(),
                settings.maxWaitMillis(),
                settings.validationQueryTimeout(),
                settings.softMinEvictableIdleTimeMillis(),
                settings.maxConnLifetimeMillis(),
                settings.keepaliveMillis(),
                settings.leakThresholdMillis(),
                settings.defaultAutoCommit(),
                settings.defaultReadOnly(),
                settings.defaultTransactionIsolation(),
                settings.validationQuery(),
                settings.connectionProperties()))
        .isEqualTo(
            List.of(
                "jdbc:h2:mem:x",
                20,
                5,
                -1L,
                3,
                60000L,
                0L,
                30000L,
                2000L,
                false,
                true,
                Isolation.REPEATABLE_READ,
                "select 1",
                Map.of("cachePrepStmts", "true")));
  }

  @Test
  void oldDbcpNamesKeepTheirMeanings() throws IOException {
    JdbcSettings settings =
        fromFile(
            URL
                + "maxActive=7\nmaxWait=0\nremoveAbandoned=true\nwhenExhaustedAction=0\ninitConnectionSqls=a;b\nconnectionProperties=a=1; b ;c=x=y");
    assertThat(
            List.of(
                settings.maxTotal(),
                settings.maxWaitMillis(),
                settings.removeAbandonedOnBorrow(),
                settings.whenExhaustedAction(),
                settings.connectionInitSqls(),
                settings.connectionProperties()))
        .isEqualTo(
            List.of(
                7, -1L, true, WhenExhausted.FAIL, "a;b", Map.of("a", "1", "b", "", "c", "x=y")));
  }

  @Test
  void aFileAsWindowsSavesItReadsLikeACleanOne() throws IOException {
    JdbcSettings settings =
        fromFile(
            "\uFEFF# pool\r\nURL = jdbc:h2:mem:x  \r\n\r\nMAXTOTAL: 3\t\r\npassword=gehéim \r\ntestonborrow=TRUE\r\ndefaultSchema=\r\n");
    assertThat(
            Arrays.asList(
                settings.url(),
                settings.maxTotal(),
                settings.password(),
                settings.testOnBorrow(),
                settings.defaultSchema()))
        .containsExactly("jdbc:h2:mem:x", 3, "gehéim", true, null);
  }

  @Test
  void noBreakSpacesFromAWebPageAreNoPartOfANameOrAValue() throws IOException {
    JdbcSettings settings = fromFile(URL + "username\u00A0=\u00A0ann\u00A0\nmaxTotal=\u00A03");
    assertThat(List.of(settings.username(), settings.maxTotal())).containsExactly("ann", 3);
  }

  @Test
  void placeholdersComeFromSystemPropertiesAndTheEnvironment() throws IOException {
    JdbcSettings settings =
        fromFile(
            URL
                + "username=${java.version}\ndefaultSchema=${PATH}\nmaxTotal=${no.such:4}\npassword=a$${b}");
    assertThat(
            List.of(
                settings.username(),
                settings.defaultSchema(),
                settings.maxTotal(),
                settings.password()))
        .isEqualTo(List.of(System.getProperty("java.version"), System.getenv("PATH"), 4, "a${b}"));
  }

  @Test
  void directSettingsWinOverTheFileAndNeedNotBeStrings() throws IOException {
    Properties given = new Properties(properties("minIdle=1"));
    given.put("configFile", Files.writeString(folder.resolve("f"), URL + "maxActive=3\nmaxIdle=2"));
    given.put("maximumPoolSize", 5);
    try (CisternDataSource pool = new CisternDataSource(given)) {
      assertThat(List.of(pool.getMaxTotal(), pool.getMaxIdle(), pool.getMinIdle()))
          .containsExactly(5, 2, 1);
    }
  }

  @Test
  void aDirectLoginWinsOverTheFilesOtherForm() throws IOException {
    Path file =
        Files.writeString(folder.resolve("f"), URL + "usernameFile=former\npassword=former");
    String secret = Files.writeString(folder.resolve("secret"), "new").toString();
    JdbcSettings read =
        Configuration.read(
                JdbcSettings.class,
                Map.of("configFile", file.toString(), "username", "ann", "passwordFile", secret))
            .values();
    assertThat(read)
        .extracting(
            JdbcSettings::username,
            JdbcSettings::usernameFile,
            JdbcSettings::password,
            JdbcSettings::passwordFile)
        .containsExactly("ann", null, null, secret);
  }

  @Test
  void namesThatOnlyTuneAnotherPoolAreListedAndTwoNamesMayAgree() {
    Configuration<JdbcSettings> read =
        Configuration.read(
            JdbcSettings.class,
            Map.of(
                "url",
                "x",
                "lifo",
                "false",
                "CacheState",
                "true",
                "maxActive",
                "4",
                "maxTotal",
                "04"));
    assertThat(read.ignoredNames()).containsExactly("CacheState", "lifo");
    assertThat(read.values().maxTotal()).isEqualTo(4);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      maxTotl=3                          | there is no setting "maxTotl". Did you mean maxTotal?
      maxActive=3~maxTotal=4             | maxActive and maxTotal are the same setting
      maxWaitMillis=30s                  | maxWaitMillis must be a whole number
      maxTotal=99999999999               | maxTotal must be at most
      minIdle=-1                         | minIdle must be at least 0
      testOnBorrow=yes                   | testOnBorrow must be true or false, but is "yes"
      sessionReset=sometimes             | sessionReset must be one of [AUTO, ALWAYS, NEVER]
      username=${cistern.no.such}        | username uses ${cistern.no.such}
      maxTotal=2~minIdle=3               | minIdle (3) is above maxTotal (2)
      maxTotal=0                         | maxTotal is 0
      initialSize=11                     | initialSize (11) is above maxTotal (10)
      url=                               | url is required
      url=jdbc:nothing:x                 | no JDBC driver takes url "jdbc:nothing:x"
      driverClassName=no.Such            | driverClassName "no.Such" is not on the class path
      driverPath=no-such.jar             | driverPath "no-such.jar" cannot be read
      configFile=no-such.properties      | configFile "no-such.properties" cannot be read
      passwordFile=no-such               | passwordFile "no-such" cannot be read
      keyResolver=java.lang.Object       | does not implement io.cistern.KeyResolver
      keyResolver=io.cistern.jdbc.SettingsTest$Hidden | must be public, and in a package that its module exports
      keyResolver=io.cistern.jdbc.SettingsTest$Failing | failed in its constructor
      datasource.maximumPoolSize=50      | "dataSource.maximumPoolSize" would go to the driver
      dataSource.hikari.minimum-idle=5   | Write minimumIdle on its own
      connectionProperties=maxTotal=5    | "maxTotal" would go to the driver
      spring.datasource.hikari.max-lifetime=5 | Did you mean maxLifetime?
      password=${CISTERN_NO_SUCH}        | password uses ${CISTERN_NO_SUCH}
      maxTotal="20"                      | Quotes, and a comment on the same line
      maxTotal=20 # per node             | Quotes, and a comment on the same line
      knownKeys=a                        | knownKeys cannot be used
      dataSourceClassName=org.h2.jdbcx.JdbcDataSource~dataSource.colour=red | has no property "colour"
      """)
  void badSettingsGiveOneErrorThatNamesThePoolAndTheSetting(String lines, String message)
      throws IOException {
    Properties given = properties(URL + "poolName=orders\n" + lines.replace('~', '\n'));
    assertThatThrownBy(() -> new CisternDataSource(given))
        .isInstanceOf(SettingsException.class)
        .hasMessageStartingWith("Pool \"orders\": ")
        .hasMessageContaining(message);
    assertThat(
            ManagementFactory.getPlatformMBeanServer().isRegistered(ObjectNames.pool("orders", 1)))
        .isFalse();
  }

  @Test
  void aNameThatIsLikeNoSettingGetsNoGuess() {
    assertThatThrownBy(() -> fromFile(URL + "database=orders"))
        .hasMessageEndingWith("there is no setting \"database\"");
  }

  @Test
  void aNameThatAFileRepeatsWithAnotherValueIsAnError() {
    assertThatThrownBy(() -> fromFile(URL + "poolName=orders\nmaxTotal=3\nmaxTotal=4"))
        .hasMessage("Pool \"orders\": maxTotal is given twice, with different values");
  }

  @Test
  void aBeanReportsBadSettingsAtItsFirstUseAndCanStillBeMended() throws SQLException {
    try (CisternDataSource pool = new CisternDataSource()) {
      assertThatThrownBy(pool::getConnection)
          .isInstanceOf(SQLException.class)
          .hasMessage("Pool \"jdbc\": url is required");
      pool.setUrl("jdbc:h2:mem:settings");
      pool.getConnection().close();
      pool.setMaxTotal(3);
      assertThat(pool.getMaxTotal()).isEqualTo(3);
      assertThatThrownBy(() -> pool.setUrl("jdbc:h2:mem:other"))
          .hasMessageContaining("url cannot change while the pool runs");
      assertThatThrownBy(() -> pool.setMinIdle(4)).hasMessageContaining("above maxTotal");
    }
  }

  @Test
  void initializationFailTimeoutStopsAPoolThatCannotConnect() throws IOException {
    Properties given =
        properties("url=jdbc:h2:mem:absent;IFEXISTS=TRUE\ninitializationFailTimeout=1");
    assertThatThrownBy(() -> new CisternDataSource(given))
        .hasMessageContaining("initializationFailTimeout")
        .hasMessageContaining("not found");
  }

  @ParameterizedTest
  @org.junit.jupiter.params.provider.ValueSource(
      strings = {
        "jdbc:x://h/db?user=a&password=s3cr3t&ssl=true",
        "jdbc:x://h;PASSWORD=s3cr3t;a=b",
        "jdbc:x://ann:s3cr3t@h/db",
        "jdbc:oracle:thin:ann/s3cr3t@h:1521:db",
        "jdbc:x://h;password={s3;cr3t}",
        "jdbc:x://h?sslpassword=s3cr3t",
        "jdbc:x://ann:s3cr3t?;@h/db",
        "jdbc:x://(host=h,password=s3cr3t)/db",
        "jdbc:x://h/db?user=a&password=k;s3cr3t",
        "jdbc:x:mem:a;PASSWORD=k&s3cr3t;MODE=b",
        "jdbc:x://h/db?password=k;a=s3cr3t&b=c",
        "jdbc:x://h/db?password=k&s3cr3t&b=c",
        "jdbc:x:mem:a;PASSWORD=k\\;a=s3cr3t",
        "jdbc:x://ann:k=a;s3cr3t@h/db",
        "jdbc:x://h:1/db:password=k&s3cr3t;",
        "jdbc:x://h; password = k&s3cr3t"
      })
  void aPasswordInTheUrlIsInNoError(String url) {
    try (CisternDataSource pool = new CisternDataSource()) {
      pool.setUrl(url);
      assertThatThrownBy(pool::getConnection)
          .hasMessageContaining("***")
          .message()
          .doesNotContain("cr3t");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      password=a${s3cr3t}b                      | password uses ${...}
      password=${s3cr3t}                        | password uses ${...}
      dataSource.sslpassword=a${s3cr3t}         | sslpassword uses ${...}
      jdbcUrl=jdbc:x://h?password=a${s3cr3t}    | jdbcUrl uses ${...}
      password=first~s3cr3t                     | is no setting
      password=first~s3cr3t==                   | is no setting
      password=first~s3cr3t:more                | is no setting
      connectionProperties=password=a~s3cr3t    | is no setting
      """)
  void anErrorAtStartQuotesNoPartOfAPassword(String lines, String message) throws IOException {
    String text = URL + lines.replace('~', '\n');
    Properties given = properties(text);
    for (Throwable failure :
        List.of(
            catchThrowable(() -> fromFile(text)),
            catchThrowable(() -> new CisternDataSource(given)))) {
      assertThat(failure).hasMessageContaining(message).message().doesNotContain("cr3t");
    }
  }

  @Test
  void aMisspeltNameAfterThePasswordIsStillShown() {
    assertThatThrownBy(() -> fromFile(URL + "password=a\nmaxTotl=3"))
        .hasMessageContaining("\"maxTotl\". Did you mean maxTotal?");
  }

  @Test
  void aWindowsPathWithSingleBackslashesIsReportedByItsLine() throws IOException {
    for (String path : List.of("C:\\drivers\\\npassword=s3cr3t", "C:\\users\\ann")) {
      assertThatThrownBy(() -> fromFile(URL + "driverPath=" + path))
          .hasMessageContainingAll("line 2 of configFile", "backslash")
          .message()
          .doesNotContain("cr3t");
    }
    String sound = "# C:\\users\nurl=jdbc:x://h;\\\n password=a\nusername=C:\\\\users\\u00e9";
    assertThat(fromFile(sound).username()).isEqualTo("C:\\users\u00e9");
  }

  @Test
  void namesThatDriversShareWithThePoolReachTheDriver() throws IOException {
    assertThat(fromFile(URL + "dataSource.readOnly=true\ndatasource.password=a").driverProperties())
        .containsOnlyKeys("readOnly", "password");
  }

  public static final class Provider implements CredentialsProvider {
    @Override
    public Credentials credentials(String key) {
      return new Credentials("provided", "pw");
    }
  }

  @Test
  void aProviderSuppliesTheLogin() throws Exception {
    try (CisternDataSource pool =
            new CisternDataSource(
                properties(
                    "url=jdbc:h2:mem:provided\ncredentialsProvider=" + Provider.class.getName()));
        Connection connection = pool.getConnection()) {
      assertThat(connection.getMetaData().getUserName()).isEqualTo("PROVIDED");
    }
  }

  @Test
  void aDriverFromDriverPathIsIsolatedSharedAndUnloaded() throws Exception {
    Path jar =
        Path.of(org.h2.Driver.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    Files.copy(jar, folder.resolve("h2.jar"));
    Properties given = properties("url=jdbc:h2:mem:");
    given.put("driverPath", folder.toString());
    java.lang.ref.WeakReference<ClassLoader> loader = driverLoaderOfTwoPools(given);
    org.awaitility.Awaitility.await()
        .atMost(Duration.ofSeconds(30))
        .until(
            () -> {
              System.gc();
              return loader.get() == null;
            });
  }

  private static java.lang.ref.WeakReference<ClassLoader> driverLoaderOfTwoPools(Properties given)
      throws SQLException {
    try (CisternDataSource one = new CisternDataSource(given);
        CisternDataSource two = new CisternDataSource(given);
        Connection first = one.getConnection();
        Connection second = two.getConnection()) {
      ClassLoader loader = first.createBlob().getClass().getClassLoader();
      assertThat(loader)
          .isNotSameAs(org.h2.Driver.class.getClassLoader())
          .isSameAs(second.createBlob().getClass().getClassLoader());
      return new java.lang.ref.WeakReference<>(loader);
    }
  }

  static class Hidden implements KeyResolver {
    public Hidden() {}

    @Override
    public Endpoint resolve(String key) {
      return null;
    }
  }

  public static class Failing extends Hidden {
    public Failing() {
      throw new IllegalStateException("no vault");
    }
  }
}
