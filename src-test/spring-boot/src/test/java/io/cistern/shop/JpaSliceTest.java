package io.cistern.shop;

import static org.assertj.core.api.Assertions.assertThat;

import javax.sql.DataSource;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.boot.jdbc.test.autoconfigure.AutoConfigureTestDatabase;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** An application's slice tests stay on the database that they name. */
@DataJpaTest
@DirtiesContext
@Tag("shop")
class JpaSliceTest {
  @DynamicPropertySource
  static void servers(DynamicPropertyRegistry registry) {
    Servers.register(registry);
  }

  @Test
  void theTestsDatabaseIsNotReplaced(@Autowired JdbcClient jdbc) {
    assertThat(jdbc.sql("select version()").query(String.class).single()).startsWith("PostgreSQL");
  }

  @Nested
  @AutoConfigureTestDatabase(replace = AutoConfigureTestDatabase.Replace.NONE)
  class WithoutReplacement {
    @Test
    void theTestRunsOnTheApplicationsPool(
        @Autowired Products products, @Autowired DataSource pool) {
      products.saveAndFlush(new Product("unseen", 7));
      assertThat(products.findByName("unseen").stock).isEqualTo(7);
      assertThat(Servers.POSTGRES.query("select stock from product where name = 'unseen'"))
          .isNull();
      assertThat(pool.getClass().getSimpleName())
          .isEqualTo(Servers.withStarter() ? "CisternDataSource" : "HikariDataSource");
    }
  }
}
