package io.cistern.suite;

class PostgresReplicaReadsTest extends ReplicaReadsContract {
  PostgresReplicaReadsTest() {
    super(postgresPair());
  }
}
