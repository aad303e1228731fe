package io.cistern.suite;

class PostgresFailoverTest extends FailoverContract {
  PostgresFailoverTest() {
    super(postgresPair());
  }
}
