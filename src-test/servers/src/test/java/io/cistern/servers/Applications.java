package io.cistern.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cistern.servers.app.ActionServlet;
import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.servers.harness.Http;
import java.io.File;
import java.net.URLEncoder;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.assertj.core.api.Assertions;
import org.awaitility.Awaitility;
import org.hamcrest.Matcher;
import org.jboss.shrinkwrap.api.ShrinkWrap;
import org.jboss.shrinkwrap.api.asset.StringAsset;
import org.jboss.shrinkwrap.api.spec.WebArchive;

/** Builds the suite's applications, and calls their actions. */
public final class Applications {
  private Applications() {}

  /** An application with the app package and no tie to any RAR. */
  public static WebArchive bare(String name) {
    return ShrinkWrap.create(WebArchive.class, name + ".war")
        .addPackage(ActionServlet.class.getPackage())
        .addAsWebInfResource(new StringAsset(""), "beans.xml");
  }

  /** One that sees the types of the standalone RAR, in the way that each server's page gives. */
  public static WebArchive war(String name) {
    return dependOnRar(bare(name))
        .addClass(Injected.class)
        .addAsWebInfResource(new File("../../ear/example/src/main/webapp/WEB-INF/jboss-web.xml"));
  }

  static WebArchive dependOnRar(WebArchive war) {
    return war.setManifest(
        new StringAsset("Manifest-Version: 1.0\nDependencies: deployment.cistern.rar\n"));
  }

  /** One whose tests run inside the server. */
  static WebArchive withAssertions(String name) {
    WebArchive war = war(name);
    for (Class<?> type : List.of(Assertions.class, Awaitility.class, Matcher.class)) {
      war.addAsLibrary(Archives.jarOf(type).toFile());
    }
    return war;
  }

  /** Gives an application a persistence unit of {@code Note} on a data source. */
  public static WebArchive withJpa(
      WebArchive war, Map<String, String> dataSourceByUnit, String... properties) {
    StringBuilder units = new StringBuilder();
    dataSourceByUnit.forEach(
        (unit, dataSource) ->
            units.append(
                """
                <persistence-unit name="%s">
                  <jta-data-source>%s</jta-data-source>
                  <shared-cache-mode>NONE</shared-cache-mode>
                  <properties>
                    <property name="hibernate.dialect" value="org.hibernate.dialect.PostgreSQLDialect"/>
                    <property name="hibernate.boot.allow_jdbc_metadata_access" value="false"/>
                    <property name="eclipselink.target-database" value="PostgreSQL"/>
                    %s
                  </properties>
                </persistence-unit>
                """
                    .formatted(unit, dataSource, String.join("", properties))));
    return war.addClass(Note.class)
        .addAsResource(persistenceXml(units), "META-INF/persistence.xml");
  }

  static StringAsset persistenceXml(CharSequence units) {
    String xml =
        """
        <persistence xmlns="https://jakarta.ee/xml/ns/persistence" version="3.0"
          xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
          xsi:schemaLocation="https://jakarta.ee/xml/ns/persistence https://jakarta.ee/xml/ns/persistence/persistence_3_0.xsd">
        %s</persistence>
        """;
    return new StringAsset(xml.formatted(units));
  }

  /** Calls a public method of one of an application's beans, and returns its result as text. */
  public static String call(String application, Class<?> bean, String method, String... arguments)
      throws Exception {
    String query =
        Stream.of(arguments)
            .map(argument -> "argument=" + URLEncoder.encode(argument, UTF_8))
            .collect(Collectors.joining("&"));
    return Http.get(
        AppServer.current()
            .http("/%s/do/%s/%s?%s".formatted(application, bean.getName(), method, query)));
  }
}
