package io.cistern.suite;

import io.cistern.adapter.CisternResourceAdapter;
import io.cistern.adapter.FakeServer;
import io.cistern.adapter.JdbcManagedConnectionFactory;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;

/** A pool on PostgreSQL in a fake application server, and a table to write to. */
abstract class JtaFixture extends PoolFixture {
  final FakeServer server = new FakeServer();
  private final CisternResourceAdapter adapter = new CisternResourceAdapter();
  final String table = newTable();
  DataSource source;

  JtaFixture() {
    super(postgres());
  }

  final void deploy(Consumer<JdbcManagedConnectionFactory> settings) throws Exception {
    source =
        server.deploy(
            adapter,
            factory -> {
              factory.setPoolName("suite");
              factory.setUrl(url());
              factory.setUsername(database.username());
              factory.setPassword(database.password());
              settings.accept(factory);
            });
  }

  @AfterEach
  final void stop() {
    adapter.stop();
  }

  final void end(int outcome) throws Exception {
    server.complete(outcome);
    server.leave();
  }

  final String stored() {
    return database.query("select string_agg(a::text, ' ' order by a) from " + table);
  }

  /** Runs work in a transaction that has a connection already, as it has once JPA has been used. */
  final void afterOthers(int outcome, Request work) throws Exception {
    server.begin();
    source.getConnection().close();
    work.run();
    end(outcome);
  }
}
