package io.cistern.suite;

class PostgresInDoubtTest extends InDoubtContract {
  PostgresInDoubtTest() {
    super(postgres());
  }
}
